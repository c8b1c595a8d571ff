#include "pages.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstring>
#include <new>
#include <utility>

namespace sheaf::detail {
namespace {

/// A virtual machine may hand freed huge pages to its host, and then takes milliseconds to get each
/// one back, which is longer than many queries.
std::array<std::atomic<void*>, 16> kept_pages;

void* take_kept_page() {
  for (std::atomic<void*>& place : kept_pages) {
    if (place.load(std::memory_order_relaxed) == nullptr) continue;
    if (void* const page = place.exchange(nullptr)) return page;
  }
  return nullptr;
}

bool keep_page(void* page) {
  return std::ranges::any_of(kept_pages, [page](std::atomic<void*>& place) {
    void* none = nullptr;
    return place.load(std::memory_order_relaxed) == nullptr &&
           place.compare_exchange_strong(none, page);
  });
}

void* map_bytes(std::size_t bytes) {
  void* const area =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (area == MAP_FAILED) throw std::bad_alloc();
  return area;
}

/// `fresh` of its bytes are to be new. As many kept pages are freed, so that they raise no peak.
void* map_aligned(std::size_t bytes, std::size_t fresh) {
  for (; fresh > 0; fresh -= huge_page) {
    void* const page = take_kept_page();
    if (page == nullptr) break;
    munmap(page, huge_page);
  }
  void* const area = map_bytes(bytes + huge_page);
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(area) % huge_page;
  std::byte* const start = static_cast<std::byte*>(area) + lead;
  if (lead > 0) munmap(area, lead);
  munmap(start + bytes, huge_page - lead);
  madvise(start, bytes, MADV_HUGEPAGE);
  return start;
}

/// It may hold anything.
void* take_pages(std::size_t bytes) {
  void* const page = bytes == huge_page ? take_kept_page() : nullptr;
  return page != nullptr ? page : map_aligned(bytes, bytes);
}

}  // namespace

void* map_pages(std::size_t bytes) {
  void* const page = bytes == huge_page ? take_kept_page() : nullptr;
  return page != nullptr ? std::memset(page, 0, bytes) : map_aligned(bytes, bytes);
}

void* grow_pages(void* block, std::size_t bytes, std::size_t new_bytes) {
  // Moving into an aligned area keeps the pages huge, and leaves one mapping to be moved again.
  void* const area = map_aligned(new_bytes, new_bytes - bytes);
  if (mremap(block, bytes, new_bytes, MREMAP_MAYMOVE | MREMAP_FIXED, area) != MAP_FAILED)
    return area;
  munmap(area, new_bytes);
  throw std::bad_alloc();
}

void unmap_pages(void* block, std::size_t bytes) {
  auto* rest = static_cast<std::byte*>(block);
  for (; bytes > 0 && keep_page(rest); bytes -= huge_page) rest += huge_page;
  if (bytes > 0) munmap(rest, bytes);
}

void* map_small_pages(std::size_t bytes) {
  void* const area = map_bytes(bytes);
  madvise(area, bytes, MADV_NOHUGEPAGE);
  return area;
}

void unmap_small_pages(void* block, std::size_t bytes) {
  if (block != nullptr) munmap(block, bytes);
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
    // Other threads shouldn't wait while the page is cleared.
    lock.unlock();
    block = std::memset(take_pages(huge_page), 0, 1);
    lock.lock();
  } else {
    free_block*& first = free_[std::countr_zero(size)];
    block = std::exchange(first, first->next);
  }
  for (; size > bytes; size /= 2) push(static_cast<std::byte*>(block) + (size / 2), size / 2);
  lock.unlock();
  return std::memset(block, 0, bytes);
}

void page_slices::give_back(void* block, std::size_t bytes) noexcept {
  std::unique_lock lock(mutex_);
  for (; bytes < huge_page; bytes *= 2) {
    const bool is_upper = (reinterpret_cast<std::uintptr_t>(block) & bytes) != 0;
    auto* const own = static_cast<std::byte*>(block);
    void* const other_half = is_upper ? own - bytes : own + bytes;
    free_block** link = &free_[std::countr_zero(bytes)];
    while (*link != nullptr && *link != other_half) link = &(*link)->next;
    if (*link == nullptr) {
      push(block, bytes);
      return;
    }
    *link = (*link)->next;
    if (is_upper) block = other_half;
  }
  lock.unlock();
  unmap_pages(block, huge_page);
}

std::pmr::memory_resource* page_resource() {
  constexpr std::size_t least_mapped = huge_page / 4;
  class pages final : public std::pmr::memory_resource {
    void* do_allocate(std::size_t bytes, std::size_t alignment) override {
      return bytes >= least_mapped ? take_pages(in_huge_pages(bytes))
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
