#include "queue.hpp"

#include <sheaf/index/grid.hpp>
#include <sheaf/index/refuse.hpp>
#include <sheaf/reduce/scratch.hpp>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "fail.hpp"

namespace sheaf::detail {

queue::~queue() {
  for (const kept_block& kept : {counters_, flags_, scratch_, mailbox_}) {
    space.release(kept.data, kept.kind);
  }
  for (const kept_block& kept : outgrown_) space.release(kept.data, kept.kind);
}

std::unique_lock<std::mutex> queue::lock(const char* operation) {
  if (running_grid != nullptr && running_grid->simulated) {
    fail(
        "{}: a kernel can't use a device's executor, so nest with nd_item::parallel_reduce or "
        "nd_item::parallel_for",
        operation);
  }
  return std::unique_lock(mutex_);
}

void* queue::allocate(std::size_t bytes, std::size_t alignment, memory_kind kind) {
  void* made = space.allocate(bytes, alignment, kind);
  ++activity.allocations;
  return made;
}

void queue::upload(void* to, const void* from, std::size_t bytes) {
  enqueue_upload(to, from, bytes);
  activity.copied_bytes += static_cast<std::int64_t>(bytes);
}

void queue::download(void* to, const void* from, std::size_t bytes) {
  wait();
  space.download_now(to, from, bytes);
  activity.copied_bytes += static_cast<std::int64_t>(bytes);
}

void queue::wait() {
  ++activity.waits;
  drain();
}

void queue::check_not_capturing(const char* operation, const char* reason) {
  if (capturing()) fail("{}: a graph is being captured, which can't hold {}", operation, reason);
}

bool queue::reserve(kept_block& kept, std::size_t bytes) {
  in_graph_ = in_graph_ || capturing();
  if (kept.data != nullptr && bytes <= kept.bytes) return false;

  // Doubling is for small blocks and kept ones. It could make a large one fail for no reason.
  constexpr std::size_t least = 4096;
  const bool doubles = in_graph_ || bytes < (std::size_t{64} << 20);
  bytes = std::max({bytes, least, doubles ? 2 * kept.bytes : 0});
  const kept_block old = std::exchange(kept, {.kind = kept.kind});
  if (in_graph_) {
    outgrown_.push_back(old);
  } else {
    space.release(old.data, old.kind);
  }
  kept.data = allocate(bytes, scratch_alignment, kept.kind);
  kept.bytes = bytes;
  return true;
}

queue_handle::queue_handle(owner shared) : owner_(new owner(std::move(shared))) {}
queue_handle::queue_handle(const queue_handle& other) : queue_handle(other.shared()) {}
queue_handle::~queue_handle() { delete owner_; }

device_activity queue_handle::activity() const {
  const auto lock = owner_->target->lock("sheaf::activity");
  return owner_->target->activity;
}

void queue_handle::wait() const {
  queue& target = *owner_->target;
  const auto lock = target.lock("sheaf::wait");
  const space_guard current(target.space);
  target.check_not_capturing("sheaf::wait", "a wait");
  target.wait();
}

queue_call::queue_call(const queue_handle& handle, const char* operation)
    : queue_(*handle.shared().target), operation_(operation) {
  auto lock = queue_.lock(operation);
  queue_.space.push();
  lock.release();
}

queue_call::~queue_call() {
  for (void* staged : {staged_input_, staged_kernel_, staged_output_}) {
    queue_.space.release(staged, memory_kind::device);
  }
  queue_.space.pop();
  queue_.mutex_.unlock();
}

std::size_t queue_call::bytes_of(std::int64_t count, std::size_t size) const {
  if (size > 0 && static_cast<std::size_t>(count) > static_cast<std::size_t>(INT64_MAX) / size) {
    fail("{}: out of memory for {} values of {} bytes", operation_, count, size);
  }
  return static_cast<std::size_t>(count) * size;
}

std::uint64_t* queue_call::counters(std::int64_t count) {
  queue::kept_block& kept = queue_.counters_;
  const bool were_zero = std::exchange(queue_.counters_zero_, false);
  if (queue_.reserve(kept, bytes_of(count, sizeof(std::uint64_t)))) {
    queue_.space.zero_now(kept.data, kept.bytes);
  } else if (!were_zero) {
    queue_.enqueue_zero(kept.data, kept.bytes);
  }
  counts_ = true;
  return static_cast<std::uint64_t*>(kept.data);
}

std::uint64_t* queue_call::flags(std::int64_t count) {
  const std::size_t bytes = bytes_of(count, sizeof(std::uint64_t));
  queue_.reserve(queue_.flags_, bytes);
  queue_.enqueue_zero(queue_.flags_.data, bytes);
  return static_cast<std::uint64_t*>(queue_.flags_.data);
}

void* queue_call::scratch_bytes(std::size_t bytes) {
  queue_.reserve(queue_.scratch_, bytes);
  return queue_.scratch_.data;
}

void* queue_call::mailbox_bytes(std::size_t bytes) {
  expect_wait("a result for the host, so send it into device memory");
  queue_.reserve(queue_.mailbox_, bytes);
  return queue_.mailbox_.data;
}

bool queue_call::reaches(const void* address) const { return queue_.space.holds(address); }

const void* queue_call::input(const void* array, std::size_t bytes) {
  if (bytes == 0 || reaches(array)) return array;
  expect_wait("an input in host memory, so keep it in a sheaf::buffer");
  staged_input_ = queue_.allocate(bytes, scratch_alignment);
  queue_.upload(staged_input_, array, bytes);
  return staged_input_;
}

const void* queue_call::stage_kernel(const void* kernel, std::size_t bytes) {
  expect_wait("a body and a reducer that are too large for a kernel's parameters");
  if (staged_kernel_ == nullptr) staged_kernel_ = queue_.allocate(bytes, scratch_alignment);
  queue_.upload(staged_kernel_, kernel, bytes);
  return staged_kernel_;
}

void* queue_call::output(void* array, std::size_t bytes) {
  if (bytes == 0 || reaches(array)) return array;
  expect_wait("an output in host memory, so keep it in a sheaf::buffer");
  staged_output_ = queue_.allocate(bytes, scratch_alignment);
  host_output_ = array;
  output_bytes_ = bytes;
  return staged_output_;
}

void queue_call::expect_wait(const char* reason) {
  queue_.check_not_capturing(operation_, reason);
  waits_ = true;
}

void queue_call::count_launch() { ++queue_.activity.launches; }

void queue_call::finish() {
  if (host_output_ != nullptr) {
    queue_.download(host_output_, staged_output_, output_bytes_);
  } else if (waits_) {
    queue_.wait();
  }
  if (counts_) queue_.counters_zero_ = true;
}

}  // namespace sheaf::detail
