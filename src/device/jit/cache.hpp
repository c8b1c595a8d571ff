#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace sheaf::detail::jit {

/// Compiled kernels, a file each. Any number of processes may share a folder. A cache only saves
/// time, so a damaged entry is a miss, and a failure to write is no error.
class kernel_cache {
 public:
  /// An empty path keeps nothing. Nor does a folder that others could plant code in.
  explicit kernel_cache(std::filesystem::path folder, std::uintmax_t most_bytes = 512 << 20);
  /// SHEAF_CACHE_DIR, or else `sheaf` in XDG_CACHE_HOME or in ~/.cache.
  static kernel_cache of_user();

  std::optional<std::string> find(std::string_view key) const;
  void store(std::string_view key, std::string_view binary) const;

 private:
  bool is_private() const;
  std::filesystem::path file_of(std::string_view key) const;
  void drop_oldest() const;

  std::filesystem::path folder_;
  std::uintmax_t most_bytes_;
};

}  // namespace sheaf::detail::jit
