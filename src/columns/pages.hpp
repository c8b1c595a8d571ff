// Large blocks, in huge pages: random access misses the TLB less, and a fault costs little more
// than clearing its page.
#pragma once

#include <cstddef>
#include <memory_resource>

namespace sheaf::detail {

inline constexpr std::size_t huge_page = std::size_t{2} << 20;
/// Smaller blocks are better left to the heap.
inline constexpr std::size_t least_mapped = huge_page / 4;

constexpr std::size_t in_huge_pages(std::size_t bytes) {
  return (bytes + huge_page - 1) / huge_page * huge_page;
}

/// Zeroed, and taken only as they are touched. Sizes are in whole huge pages. Throws
/// std::bad_alloc.
void* map_pages(std::size_t bytes);
/// Keeps the contents, without a copy.
void* grow_pages(void* block, std::size_t bytes, std::size_t new_bytes);
void unmap_pages(void* block, std::size_t bytes);

/// Maps large blocks, and takes small ones from the heap.
std::pmr::memory_resource* page_resource();

}  // namespace sheaf::detail
