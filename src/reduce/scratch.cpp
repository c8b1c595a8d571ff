#include <sheaf/reduce/scratch.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <limits>
#include <new>
#include <utility>

namespace sheaf::detail {
namespace {

/// What one thread keeps between calls. Work that needs more dwarfs the cost of allocating it.
constexpr std::size_t most_cached_bytes = std::size_t{256} << 20;
constexpr std::align_val_t alignment{scratch_alignment};

struct free_block {
  free_block* next;
};

struct block_cache {
  /// List k holds blocks of 2^k bytes.
  std::array<free_block*, std::numeric_limits<std::size_t>::digits> lists{};
  std::size_t room = most_cached_bytes;
};

// The cache has no destructor, so it is still there for a call from another object's.
thread_local constinit block_cache cache;

struct cache_closer {
  cache_closer() = default;
  cache_closer(const cache_closer&) = delete;
  cache_closer& operator=(const cache_closer&) = delete;
  ~cache_closer() {
    for (free_block*& list : cache.lists) {
      while (list != nullptr) ::operator delete(std::exchange(list, list->next), alignment);
    }
    cache.room = 0;
  }
};

std::size_t size_class(std::size_t bytes) {
  return std::bit_width(std::max(bytes, scratch_alignment) - 1);
}

}  // namespace

void* acquire_scratch(std::size_t bytes) {
  if (bytes > most_cached_bytes) return ::operator new(bytes, alignment);
  const std::size_t k = size_class(bytes);
  free_block*& list = cache.lists[k];
  if (list == nullptr) return ::operator new(std::size_t{1} << k, alignment);
  cache.room += std::size_t{1} << k;
  return std::exchange(list, list->next);
}

void release_scratch(void* block, std::size_t bytes) noexcept {
  const std::size_t k = size_class(bytes);
  if ((std::size_t{1} << k) > cache.room) {
    ::operator delete(block, alignment);
    return;
  }
  thread_local const cache_closer closer;
  cache.room -= std::size_t{1} << k;
  cache.lists[k] = ::new (block) free_block{cache.lists[k]};
}

}  // namespace sheaf::detail
