// A table in a device's global memory.
#pragma once

#include "../memory.hpp"
#include "launch.hpp"
#include "table_layout.hpp"

namespace sheaf::detail {

class device_table {
 public:
  /// Cleared. Each entry has `words`, and `carries` more that lie apart.
  device_table(workspace& on, budget& account, std::size_t entry_count, std::size_t entry_words,
               std::size_t entry_carries);
  /// For a layout's groups, with room for about so many if it is hashed.
  static std::unique_ptr<device_table> of_groups(workspace& on, budget& account,
                                                 const table_layout& layout, std::size_t groups);
  device_table(const device_table&) = delete;
  device_table& operator=(const device_table&) = delete;
  ~device_table() { account_.give_back(bytes()); }

  /// A hashed table's entries for so many keys.
  static std::size_t entries_for(std::size_t keys) {
    return std::bit_ceil(std::max<std::size_t>(2 * keys, 256));
  }

  jit::memory& memory() const { return *block_; }
  /// These two wait for the device.
  std::size_t used() const { return header()[0]; }
  bool has_carries() const { return header()[1] != 0; }
  void read(std::size_t first, std::span<std::uint64_t> to) const;
  void read_carries(std::size_t first, std::span<std::uint64_t> to) const;

  /// Merges entries that are laid out as a hashed table's are. Each block takes those between two
  /// `starts`. This must have room for them all.
  void merge(const table_layout& layout, jit::memory& source, std::span<const std::uint64_t> starts,
             bool with_carries, std::size_t groups);
  /// A hashed table with the same groups, and room for so many.
  std::unique_ptr<device_table> grown(const table_layout& layout, std::size_t groups) const;

  const std::size_t entries;
  const std::size_t words;
  const std::size_t carries;

 private:
  std::size_t bytes() const { return 8 * (sheaf_header_words + (entries * (words + carries))); }
  std::array<std::uint64_t, 2> header() const;

  workspace& on_;
  budget& account_;
  workspace::block block_;
};

}  // namespace sheaf::detail
