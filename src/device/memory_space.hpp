#pragma once

#include <cstddef>
#include <cstdint>

namespace sheaf::detail {

enum class memory_kind : std::uint8_t {
  device,
  /// On the host, and in reach of kernels.
  mapped,
};

/// The memory of one device. It lasts as long as the process. `push` and `pop` go around any other
/// use of it, or of its queues.
class memory_space {
 public:
  memory_space(const memory_space&) = delete;
  memory_space& operator=(const memory_space&) = delete;

  virtual void push() = 0;
  virtual void pop() noexcept = 0;

  virtual void* allocate(std::size_t bytes, std::size_t alignment, memory_kind kind) = 0;
  /// Waits for any work that may still use the block, which may be null. Needs no `push`.
  virtual void release(void* block, memory_kind kind) noexcept = 0;
  virtual bool holds(const void* address) = 0;
  /// Returns once `bytes` are zero, and joins no graph that is being captured.
  virtual void zero_now(void* block, std::size_t bytes) = 0;
  /// Copies from memory that no queue is writing.
  virtual void download_now(void* to, const void* from, std::size_t bytes) = 0;

 protected:
  memory_space() = default;
  ~memory_space() = default;
};

class space_guard {
 public:
  explicit space_guard(memory_space& space) : space_(space) { space.push(); }
  space_guard(const space_guard&) = delete;
  space_guard& operator=(const space_guard&) = delete;
  ~space_guard() { space_.pop(); }

 private:
  memory_space& space_;
};

}  // namespace sheaf::detail
