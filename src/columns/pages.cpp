#include "pages.hpp"

#include <sys/mman.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <new>
#include <utility>

namespace sheaf::detail {

void* map_pages(std::size_t bytes) {
  void* const area =
      mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (area == MAP_FAILED) throw std::bad_alloc();
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(area) % huge_page;
  std::byte* const start = static_cast<std::byte*>(area) + lead;
  if (lead > 0) munmap(area, lead);
  munmap(start + bytes, huge_page - lead);
  madvise(start, bytes, MADV_HUGEPAGE);
  return start;
}

void* grow_pages(void* block, std::size_t bytes, std::size_t new_bytes) {
  // Moving into an aligned area keeps the pages huge, and leaves one mapping to be moved again.
  void* const area = map_pages(new_bytes);
  if (mremap(block, bytes, new_bytes, MREMAP_MAYMOVE | MREMAP_FIXED, area) != MAP_FAILED)
    return area;
  unmap_pages(area, new_bytes);
  throw std::bad_alloc();
}

void unmap_pages(void* block, std::size_t bytes) { munmap(block, bytes); }

page_slices::~page_slices() {
  for (void* page : pages_) unmap_pages(page, huge_page);
}

void page_slices::push(void* block, std::size_t bytes) {
  free_block*& first = free_[std::countr_zero(bytes)];
  first = new (block) free_block{first};
}

void* page_slices::take(std::size_t bytes) {
  std::unique_lock lock(mutex_);
  std::size_t size = bytes;
  while (size < huge_page && free_[std::countr_zero(size)] == nullptr) size *= 2;
  void* block = nullptr;
  if (size == huge_page) {
    pages_.reserve(pages_.size() + 1);
    block = pages_.emplace_back(map_pages(huge_page));
  } else {
    free_block*& first = free_[std::countr_zero(size)];
    block = std::exchange(first, first->next);
  }
  for (; size > bytes; size /= 2) push(static_cast<std::byte*>(block) + (size / 2), size / 2);
  lock.unlock();
  return std::memset(block, 0, bytes);
}

void page_slices::give_back(void* block, std::size_t bytes) noexcept {
  const std::lock_guard lock(mutex_);
  push(block, bytes);
}

std::pmr::memory_resource* page_resource() {
  constexpr std::size_t least_mapped = huge_page / 4;
  class pages final : public std::pmr::memory_resource {
    void* do_allocate(std::size_t bytes, std::size_t alignment) override {
      return bytes >= least_mapped ? map_pages(in_huge_pages(bytes))
                                   : std::pmr::new_delete_resource()->allocate(bytes, alignment);
    }
    void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
      bytes >= least_mapped ? unmap_pages(block, in_huge_pages(bytes))
                            : std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
    }
    bool do_is_equal(const memory_resource& other) const noexcept override {
      return this == &other;
    }
  };
  // Never destroyed, because a table may outlive other statics.
  static auto* const one = new pages;
  return one;
}

}  // namespace sheaf::detail
