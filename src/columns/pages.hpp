// Large blocks, in huge pages: random access misses the TLB less, and a fault costs little more
// than clearing its page.
#pragma once

#include <array>
#include <cstddef>
#include <memory_resource>
#include <mutex>

namespace sheaf::detail {

inline constexpr std::size_t huge_page = std::size_t{2} << 20;

constexpr std::size_t in_huge_pages(std::size_t bytes) {
  return (bytes + huge_page - 1) / huge_page * huge_page;
}

/// Zeroed. Sizes are in whole huge pages. Throws std::bad_alloc.
void* map_pages(std::size_t bytes);
/// Keeps the contents, without a copy.
void* grow_pages(void* block, std::size_t bytes, std::size_t new_bytes);
/// The process keeps a few of them for the next blocks.
void unmap_pages(void* block, std::size_t bytes);

void* map_small_pages(std::size_t bytes);
/// The block may be null.
void unmap_small_pages(void* block, std::size_t bytes);

/// Cuts huge pages into zeroed blocks whose sizes are powers of two. Freed halves join again, and a
/// page that is all free is unmapped. Any thread may use it. All blocks must be given back.
class page_slices {
 public:
  static constexpr std::size_t least = 16 << 10;

  void* take(std::size_t bytes);
  void give_back(void* block, std::size_t bytes) noexcept;

 private:
  struct free_block {
    free_block* next;
  };
  void push(void* block, std::size_t bytes);

  std::mutex mutex_;
  /// By the logarithm of their size.
  std::array<free_block*, 22> free_{};
};

/// Maps large blocks, and takes small ones from the heap.
std::pmr::memory_resource* page_resource();

}  // namespace sheaf::detail
