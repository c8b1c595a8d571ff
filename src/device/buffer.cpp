#include <sheaf/device/buffer.hpp>

#include <algorithm>
#include <cstring>
#include <memory>
#include <mutex>
#include <new>
#include <vector>

#include "queue.hpp"

namespace sheaf::detail {
namespace {

constexpr const char* operation = "sheaf::buffer";
constexpr std::align_val_t host_alignment{mirrored_bytes::alignment};

struct device_copy {
  /// Waits for the work that may still use this copy. A queue that is gone has finished its own.
  void settle() const {
    if (auto last = user.lock()) queue_handle({std::move(last)}).wait();
  }

  memory_space* space;
  void* data;
  std::weak_ptr<queue> user;
  bool fresh = false;
};

}  // namespace

struct mirrored_bytes::state {
  state(std::size_t elements, std::size_t element_bytes, std::size_t element_alignment)
      : count(elements), bytes(elements * element_bytes), alignment(element_alignment) {}
  state(const state&) = delete;
  state& operator=(const state&) = delete;
  ~state() {
    for (const device_copy& copy : copies) copy.space->release(copy.data, memory_kind::device);
    ::operator delete(host, host_alignment);
  }

  device_copy* newest() {
    const auto found = std::ranges::find(copies, true, &device_copy::fresh);
    return found != copies.end() ? &*found : nullptr;
  }

  void* open_on_host(access how) {
    if (host == nullptr) host = ::operator new(bytes, host_alignment);
    if (how != access::write && !host_fresh) {
      if (const device_copy* from = newest()) {
        fetch(*from);
      } else {
        std::memset(host, 0, bytes);  // Never written, and the heap's leftovers stay private.
        return host;
      }
    }
    host_fresh = true;
    return host;
  }

  void fetch(const device_copy& from) const {
    if (const auto last = from.user.lock()) {
      const auto held = last->lock(operation);
      const space_guard current(last->space);
      last->check_not_capturing(operation, "a copy to the host");
      last->download(host, from.data, bytes);
    } else {
      const space_guard current(*from.space);
      from.space->download_now(host, from.data, bytes);
    }
  }

  device_copy& open_on_device(const std::shared_ptr<queue>& on, access how) {
    auto copy = std::ranges::find(copies, &on->space, &device_copy::space);
    const bool stale = how != access::write && (copy == copies.end() || !copy->fresh) &&
                       (host_fresh || newest() != nullptr);
    if (stale) open_on_host(access::read);  // Data passes between devices through the host.
    if (copy != copies.end() && copy->user.lock() != on) copy->settle();

    const auto held = on->lock(operation);
    const space_guard current(on->space);
    if (copy == copies.end()) {
      copies.reserve(copies.size() + 1);
      copy = copies.insert(copies.end(), {&on->space, on->allocate(bytes, alignment), {}});
    }
    copy->user = on;
    if (stale) {
      on->check_not_capturing(operation, "a copy to the device, so read the buffer there first");
      on->upload(copy->data, host, bytes);
      copy->fresh = true;
    }
    return *copy;
  }

  void forget_contents() {
    host_fresh = false;
    for (device_copy& copy : copies) copy.fresh = false;
  }

  const std::size_t count;
  const std::size_t bytes;
  const std::size_t alignment;
  std::mutex mutex;
  void* host = nullptr;
  bool host_fresh = false;
  std::vector<device_copy> copies;
};

mirrored_bytes::mirrored_bytes(std::int64_t count, std::size_t element_bytes,
                               std::size_t element_alignment) {
  if (count < 0 || count > INT64_MAX / static_cast<std::int64_t>(element_bytes)) {
    refuse(operation, ": size ", count, " is negative, or has more than 2^63 bytes");
  }
  if (count > 0) {
    state_ = new state(static_cast<std::size_t>(count), element_bytes, element_alignment);
  }
}

mirrored_bytes::~mirrored_bytes() { delete state_; }

std::size_t mirrored_bytes::count() const { return state_ != nullptr ? state_->count : 0; }

void* mirrored_bytes::open(const queue_handle* where, access how) const {
  if (state_ == nullptr) return nullptr;
  const std::scoped_lock lock(state_->mutex);
  device_copy* copy =
      where != nullptr ? &state_->open_on_device(where->shared().target, how) : nullptr;
  void* data = copy != nullptr ? copy->data : state_->open_on_host(how);
  if (how != access::read) {
    state_->forget_contents();
    (copy != nullptr ? copy->fresh : state_->host_fresh) = true;
  }
  return data;
}

}  // namespace sheaf::detail
