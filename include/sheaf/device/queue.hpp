// A queue runs work on one device, in order, and keeps the scratch memory that its calls reuse.
#pragma once

#include <sheaf/device/error.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace sheaf {

/// What an executor has asked of its device so far.
struct device_activity {
  std::int64_t launches = 0;
  /// Times that the host has waited for the device.
  std::int64_t waits = 0;
  std::int64_t allocations = 0;
  /// Between host and device, either way.
  std::int64_t copied_bytes = 0;
};

namespace detail {

class queue;

/// Shares a queue. Hiding the shared_ptr spares every user the compile time of <memory>.
class queue_handle {
 public:
  struct owner;

  explicit queue_handle(owner shared);
  queue_handle(const queue_handle& other);
  queue_handle& operator=(queue_handle other) noexcept {
    std::swap(owner_, other.owner_);
    return *this;
  }
  ~queue_handle();

  const owner& shared() const { return *owner_; }
  device_activity activity() const;
  void wait() const;

 private:
  owner* owner_;
};

/// One call's sole use of a queue, with its device made current. Memory that it hands out may be
/// used by work that is launched before `finish`.
class queue_call {
 public:
  /// `operation` names the call in errors.
  queue_call(const queue_handle& handle, const char* operation);
  queue_call(const queue_call&) = delete;
  queue_call& operator=(const queue_call&) = delete;
  ~queue_call();

  const char* operation() const { return operation_; }

  /// Zeroed, and kernels must leave them so.
  std::uint64_t* counters(std::int64_t count);
  /// Zeroed for this call.
  std::uint64_t* flags(std::int64_t count);
  /// `count` rows of `width` values. A call may ask once.
  template <class T>
  T* scratch(std::int64_t count, std::int64_t width = 1) {
    return static_cast<T*>(scratch_bytes(bytes_of(count, bytes_of(width, sizeof(T)))));
  }
  /// Host memory that kernels can use too. The host may read it after `finish`.
  template <class T>
  T* mailbox(std::size_t count) {
    return static_cast<T*>(mailbox_bytes(count * sizeof(T)));
  }

  /// Whether kernels can use this address.
  bool reaches(const void* address) const;
  /// The array itself if kernels can read it, and else a copy on the device.
  const void* input(const void* array, std::size_t bytes);
  /// A copy on the device of a kernel that is too large to be a parameter.
  const void* stage_kernel(const void* kernel, std::size_t bytes);
  /// The array itself if kernels can write it, and else one that `finish` copies to it.
  void* output(void* array, std::size_t bytes);

  void count_launch();
  /// Ends a call that has launched its kernels. It waits only if the host expects results.
  void finish();

 private:
  std::size_t bytes_of(std::int64_t count, std::size_t size) const;
  void* scratch_bytes(std::size_t bytes);
  void* mailbox_bytes(std::size_t bytes);
  void expect_wait(const char* reason);

  queue& queue_;
  const char* operation_;
  void* staged_input_ = nullptr;
  void* staged_kernel_ = nullptr;
  void* staged_output_ = nullptr;
  void* host_output_ = nullptr;
  std::size_t output_bytes_ = 0;
  bool waits_ = false;
  bool counts_ = false;
};

}  // namespace detail
}  // namespace sheaf
