#pragma once

#include <sheaf/reduce/scratch.hpp>

namespace sheaf::detail {

/// Lets a thread have one of `count` things for a while. There must be one for each thread.
class lease {
 public:
  struct alignas(cache_line) record {
    int taken = 0;
    bool used = false;
  };

  lease(record* records, int count);
  lease(const lease&) = delete;
  lease& operator=(const lease&) = delete;
  ~lease() { __atomic_store_n(&record_->taken, 0, __ATOMIC_RELEASE); }

  int index() const { return index_; }
  /// True only for the first who asks.
  bool first_use() const { return !std::exchange(record_->used, true); }

 private:
  int index_;
  record* record_;
};

}  // namespace sheaf::detail
