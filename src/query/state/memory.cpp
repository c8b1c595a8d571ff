#include "memory.hpp"

#include <sys/mman.h>
#include <sheaf/query/query.hpp>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "../../columns/reject.hpp"

namespace sheaf::detail {
namespace {

/// From here on, blocks are mapped in huge pages: random access misses the TLB less, and a fault
/// costs little more than clearing its page.
constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t least_mapped = huge_page / 2;

void* map_aligned(std::size_t bytes) {
  void* const area =
      mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (area == MAP_FAILED) return nullptr;
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(area) % huge_page;
  std::byte* const start = static_cast<std::byte*>(area) + lead;
  if (lead > 0) munmap(area, lead);
  munmap(start + bytes, huge_page - lead);
  madvise(start, bytes, MADV_HUGEPAGE);
  return start;
}

}  // namespace

budget::budget(std::int64_t limit) : limit_(limit) {
  if (limit < 1) reject("memory_limit is {}, but must be positive", limit);
}

void budget::take(std::size_t bytes) {
  if (used_.fetch_add(static_cast<std::int64_t>(bytes)) >
      limit_ - static_cast<std::int64_t>(bytes)) {
    give_back(bytes);
    reject<memory_limit_error>("the query needs more than its memory_limit of {} bytes", limit_);
  }
}

zeroed_bytes::~zeroed_bytes() {
  if (size_ == 0) return;
  account_->give_back(size_);
  size_ >= least_mapped ? static_cast<void>(munmap(data_, size_)) : std::free(data_);
}

void zeroed_bytes::grow(std::size_t bytes) {
  bytes = std::max(bytes, size_ + (size_ < least_mapped ? size_ : size_ / 4));
  if (bytes >= least_mapped) bytes = (bytes + huge_page - 1) / huge_page * huge_page;
  account_->take(bytes - size_);
  void* made = bytes >= least_mapped ? map_aligned(bytes) : std::calloc(bytes, 1);
  if (made != nullptr && size_ >= least_mapped) {
    // Moves the old pages, and leaves one mapping that can be moved again.
    void* const moved = mremap(data_, size_, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, made);
    if (moved == MAP_FAILED) munmap(std::exchange(made, nullptr), bytes);
  } else if (made != nullptr && size_ > 0) {
    std::memcpy(made, data_, size_);
    std::free(data_);
  }
  if (made == nullptr) {
    account_->give_back(bytes - size_);
    throw std::bad_alloc();
  }
  data_ = made;
  size_ = bytes;
}

}  // namespace sheaf::detail
