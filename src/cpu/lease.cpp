#include <sheaf/cpu/lease.hpp>

#include <atomic>

#include "sanitizers.hpp"

namespace sheaf::detail {

lease::lease(record* records, int count) {
  // Starting from the last one keeps a thread with the table that is in its cache.
  static thread_local int last = 0;
  index_ = last % count;
  while (std::atomic_ref(records[index_].taken).exchange(1, std::memory_order_acquire) != 0) {
    index_ = (index_ + 1) % count;
  }
  if (ordering::watched()) __tsan_acquire(&records[index_].taken);
  last = index_;
  record_ = &records[index_];
}

}  // namespace sheaf::detail
