#include "cache.hpp"

#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <tuple>
#include <vector>

namespace sheaf::detail::jit {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t digest_size = 32;
constexpr std::string_view suffix = ".kernel";

std::string digest(std::string_view text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

/// Starts each file. It covers the key too, so that a file under the wrong name is a miss.
std::string seal(std::string_view key, std::string_view binary) {
  return digest(digest(key) + digest(binary));
}

fs::path from_environment(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

kernel_cache::kernel_cache(fs::path folder, std::uintmax_t most_bytes)
    : folder_(std::move(folder)), most_bytes_(most_bytes) {}

kernel_cache kernel_cache::of_user() {
  if (const fs::path own = from_environment("SHEAF_CACHE_DIR"); !own.empty()) {
    return kernel_cache(own);
  }
  if (const fs::path caches = from_environment("XDG_CACHE_HOME"); caches.is_absolute()) {
    return kernel_cache(caches / "sheaf");
  }
  const fs::path home = from_environment("HOME");
  return kernel_cache(home.empty() ? home : home / ".cache" / "sheaf");
}

bool kernel_cache::is_private() const {
  struct stat about{};
  return stat(folder_.c_str(), &about) == 0 && about.st_uid == geteuid() &&
         (about.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

fs::path kernel_cache::file_of(std::string_view key) const {
  return folder_ / digest(key).append(suffix);
}

std::optional<std::string> kernel_cache::find(std::string_view key) const {
  if (!is_private()) return std::nullopt;
  const fs::path file = file_of(key);
  std::error_code error;
  const std::uintmax_t size = fs::file_size(file, error);
  if (error || size < digest_size || size > most_bytes_) return std::nullopt;

  std::string contents(size, '\0');
  std::ifstream(file, std::ios::binary).read(contents.data(), static_cast<std::streamsize>(size));
  std::string binary = contents.substr(digest_size);
  if (!contents.starts_with(seal(key, binary))) return std::nullopt;
  fs::last_write_time(file, fs::file_time_type::clock::now(), error);
  return binary;
}

void kernel_cache::store(std::string_view key, std::string_view binary) const {
  std::error_code error;
  if (fs::create_directories(folder_, error)) fs::permissions(folder_, fs::perms::owner_all, error);
  if (!is_private()) return;

  // Readers see the old file or the new one, never a part.
  const fs::path file = file_of(key);
  std::string draft = fmt::format("{}.XXXXXX{}", (folder_ / file.stem()).string(), suffix);
  const int descriptor = mkstemps(draft.data(), suffix.size());
  if (descriptor < 0) return;
  close(descriptor);
  std::ofstream out(draft, std::ios::binary);
  out << seal(key, binary) << binary;
  out.close();
  if (out) fs::rename(draft, file, error);
  fs::remove(draft, error);
  drop_oldest();
}

void kernel_cache::drop_oldest() const {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> files;
  std::error_code error;
  for (fs::directory_iterator at(folder_, error), end; at != end; at.increment(error)) {
    const std::uintmax_t size = at->file_size(error);
    if (!error && at->path().extension() == suffix) {
      files.emplace_back(at->last_write_time(error), size, at->path());
    }
  }
  std::ranges::sort(files, std::greater{});
  std::uintmax_t total = 0;
  for (const auto& [time, size, path] : files) {
    total += size;
    if (total > most_bytes_) fs::remove(path, error);
  }
}

}  // namespace sheaf::detail::jit
