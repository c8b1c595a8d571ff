#include "memory.hpp"

#include <sheaf/query/query.hpp>

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>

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
  release();
}

void zeroed_bytes::release() {
  if (sparse_) {
    unmap_small_pages(data_, size_);
  } else if (size_ >= huge_page) {
    unmap_pages(data_, size_);
  } else if (sliced_) {
    account_->slices.give_back(data_, size_);
  } else {
    operator delete(data_, line);
  }
}

void zeroed_bytes::make_sparse(std::size_t bytes) {
  // A small page's fault is dear, so this pays only where it spares several huge ones.
  if (bytes < 4 * huge_page) return;
  account_->take(bytes);
  size_ = bytes;
  sparse_ = true;
  data_ = map_small_pages(bytes);
}

void zeroed_bytes::grow(std::size_t bytes) {
  bytes = std::max(bytes, size_ + (size_ < huge_page ? size_ : size_ / 4));
  // A small query shouldn't pay for a huge page.
  const bool sliced = bytes >= page_slices::least && account_->used() + bytes >= huge_page / 2;
  if (sliced) bytes = bytes > huge_page / 2 ? in_huge_pages(bytes) : std::bit_ceil(bytes);
  account_->take(bytes - size_);
  try {
    if (size_ >= huge_page) {
      data_ = grow_pages(data_, size_, bytes);
    } else {
      void* made = bytes >= huge_page ? map_pages(bytes) : nullptr;
      if (made == nullptr) {
        made = sliced ? account_->slices.take(bytes)
                      : std::memset(operator new(bytes, line), 0, bytes);
      }
      if (size_ > 0) std::memcpy(made, data_, size_);
      release();
      data_ = made;
    }
  } catch (const std::bad_alloc&) {
    account_->give_back(bytes - size_);
    throw;
  }
  size_ = bytes;
  sliced_ = sliced;
}

}  // namespace sheaf::detail
