#include "memory.hpp"

#include <sheaf/query/query.hpp>

#include <algorithm>
#include <cstring>
#include <new>

#include "../columns/pages.hpp"
#include "../columns/reject.hpp"

namespace sheaf::detail {
namespace {

/// A row of cells then lies in one cache line.
constexpr std::align_val_t line{64};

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
  size_ >= least_mapped ? unmap_pages(data_, size_) : operator delete(data_, line);
}

void zeroed_bytes::grow(std::size_t bytes) {
  bytes = std::max(bytes, size_ + (size_ < least_mapped ? size_ : size_ / 4));
  if (bytes >= least_mapped) bytes = in_huge_pages(bytes);
  account_->take(bytes - size_);
  try {
    if (size_ >= least_mapped) {
      data_ = grow_pages(data_, size_, bytes);
    } else {
      void* const made = bytes >= least_mapped ? map_pages(bytes)
                                               : std::memset(operator new(bytes, line), 0, bytes);
      if (size_ > 0) std::memcpy(made, data_, size_);
      operator delete(std::exchange(data_, made), line);
    }
  } catch (const std::bad_alloc&) {
    account_->give_back(bytes - size_);
    throw;
  }
  size_ = bytes;
}

}  // namespace sheaf::detail
