#pragma once

#include <atomic>
#include <mutex>

#include "kernel_runner.hpp"

namespace sheaf::verify {

/// Shares a device among threads. With workers, an OpenCL device gets a second one once the first
/// is found busy: a driver compiles one kernel at a time, and copies on one thread.
class runner_pool {
 public:
  explicit runner_pool(const options& how);

  const detail::jit::device_traits& traits() const { return traits_; }
  /// As a runner does.
  message answer_query(const std::string& name);

  /// It mustn't outlive the pool.
  class kernel {
   public:
    /// Throws compile_error.
    kernel(runner_pool& pool, detail::jit::source code);
    kernel(const kernel&) = delete;
    kernel& operator=(const kernel&) = delete;
    ~kernel();

    void launch(const batch& calls, std::uint32_t which, std::uint32_t items);

   private:
    kernel_runner& load_in(std::size_t slot);

    runner_pool& pool_;
    detail::jit::source code_;
    int number_ = pool_.kernels_++;
    std::size_t home_ = 0;
    /// Each is guarded by its slot's lock.
    std::array<bool, 2> is_loaded_{};
  };

 private:
  struct held_slot {
    std::size_t index;
    std::unique_lock<std::mutex> lock;
  };

  /// A free slot if there is one, and else each in turn.
  held_slot hold_any();
  /// Starts it if need be. The caller holds the slot.
  kernel_runner& runner_in(std::size_t slot);

  const options& how_;
  std::array<std::unique_ptr<kernel_runner>, 2> runners_;
  std::array<std::mutex, 2> mutexes_;
  detail::jit::device_traits traits_;
  std::size_t slots_;
  std::atomic<int> kernels_ = 0;
  std::atomic<std::size_t> turn_ = 0;
};

}  // namespace sheaf::verify
