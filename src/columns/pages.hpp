// Large blocks, in huge pages: random access misses the TLB less, and a fault costs little more
// than clearing its page.
#pragma once

#include <array>
#include <cstddef>
#include <memory_resource>
#include <mutex>
#include <vector>

namespace sheaf::detail {

inline constexpr std::size_t huge_page = std::size_t{2} << 20;

constexpr std::size_t in_huge_pages(std::size_t bytes) {
  return (bytes + huge_page - 1) / huge_page * huge_page;
}

/// Zeroed, and taken only as they are touched. Sizes are in whole huge pages. Throws
/// std::bad_alloc.
void* map_pages(std::size_t bytes);
/// Keeps the contents, without a copy.
void* grow_pages(void* block, std::size_t bytes, std::size_t new_bytes);
void unmap_pages(void* block, std::size_t bytes);

/// Cuts huge pages into zeroed blocks whose sizes are powers of two. Any thread may use it.
class page_slices {
 public:
  static constexpr std::size_t least = 16 << 10;

  page_slices() = default;
  page_slices(const page_slices&) = delete;
  page_slices& operator=(const page_slices&) = delete;
  ~page_slices();

  void* take(std::size_t bytes);
  void give_back(void* block, std::size_t bytes) noexcept;

 private:
  struct free_block {
    free_block* next;
  };
  void push(void* block, std::size_t bytes);

  std::mutex mutex_;
  std::vector<void*> pages_;
  /// By the logarithm of their size.
  std::array<free_block*, 22> free_{};
};

/// Maps large blocks, and takes small ones from the heap.
std::pmr::memory_resource* page_resource();

}  // namespace sheaf::detail
