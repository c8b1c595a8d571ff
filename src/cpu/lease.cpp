#include <sheaf/cpu/lease.hpp>

#include <atomic>

#include "sanitizers.hpp"

namespace sheaf::detail {

lease::lease(record* records, int count) {
  // Starting from the last one keeps a thread with the table that is in its cache.
  static thread_local int last = 0;
  index_ = last % count;
  for (;; index_ = (index_ + 1) % count) {
    // Looking first leaves the line of a taken record with its holder.
    const std::atomic_ref taken(records[index_].taken);
    if (taken.load(std::memory_order_relaxed) == 0 &&
        taken.exchange(1, std::memory_order_acquire) == 0)
      break;
  }
  if (ordering::watched()) __tsan_acquire(&records[index_].taken);
  last = index_;
  record_ = &records[index_];
}

}  // namespace sheaf::detail
