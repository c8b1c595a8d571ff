#pragma once

#include <sheaf/device/queue.hpp>

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "memory_space.hpp"

namespace sheaf::detail {

/// What all queues share: bookkeeping and scratch. A back end adds the operations on its stream.
class queue {
 public:
  explicit queue(memory_space& memory) : space(memory) {}
  queue(const queue&) = delete;
  queue& operator=(const queue&) = delete;
  virtual ~queue();

  // All but `lock` need the lock, and the space made current.
  std::unique_lock<std::mutex> lock(const char* operation);
  void* allocate(std::size_t bytes, std::size_t alignment, memory_kind kind = memory_kind::device);
  /// The host's array is free again on return.
  void upload(void* to, const void* from, std::size_t bytes);
  void download(void* to, const void* from, std::size_t bytes);
  void wait();
  /// Throws if work is being captured in a graph, and not run.
  void check_not_capturing(const char* operation, const char* reason);

  memory_space& space;
  device_activity activity;

 protected:
  virtual void enqueue_upload(void* to, const void* from, std::size_t bytes) = 0;
  virtual void enqueue_zero(void* block, std::size_t bytes) = 0;
  virtual void drain() = 0;
  virtual bool capturing() = 0;

 private:
  friend queue_call;

  struct kept_block {
    void* data = nullptr;
    std::size_t bytes = 0;
    memory_kind kind = memory_kind::device;
  };

  /// Returns whether it had to grow.
  bool reserve(kept_block& kept, std::size_t bytes);

  std::mutex mutex_;
  kept_block counters_;
  kept_block flags_;
  kept_block scratch_;
  kept_block mailbox_{.kind = memory_kind::mapped};
  /// False from a call's start to its end, so that a kernel that fails leaves no counts behind.
  bool counters_zero_ = false;
  /// Once a graph may hold scratch addresses, outgrown blocks are kept. They double, so together
  /// they are smaller than the newest.
  bool in_graph_ = false;
  std::vector<kept_block> outgrown_;
};

struct queue_handle::owner {
  std::shared_ptr<queue> target;
};

}  // namespace sheaf::detail
