#pragma once

#include <memory>

#include "../memory_space.hpp"
#include "../queue.hpp"
#include "driver.hpp"

namespace sheaf::detail {

/// One GPU, through the primary context that the CUDA runtime uses too.
class gpu final : public memory_space {
 public:
  static gpu& at(int ordinal);
  /// The device that the calling thread has set, or else the first.
  static gpu& current();
  static gpu& of(cuda_driver::stream stream);

  void push() override;
  void pop() noexcept override;
  void* allocate(std::size_t bytes, std::size_t alignment, memory_kind kind) override;
  void release(void* block, memory_kind kind) noexcept override;
  bool holds(const void* address) override;
  void zero_now(void* block, std::size_t bytes) override;
  void download_now(void* to, const void* from, std::size_t bytes) override;

  /// A queue with scratch of its own on a stream of the caller's.
  std::shared_ptr<queue> wrap(cuda_driver::stream stream);

  const int ordinal;
  int most_shared_bytes = 0;
  /// Sheaf's own stream. It is ordered with the default stream, where cudaMemcpy runs, and unlike
  /// that one it can be captured.
  cuda_driver::stream main_stream = nullptr;
  std::shared_ptr<queue> main_queue;
  /// For copies that run beside kernels.
  cuda_driver::stream copy_stream = nullptr;

 private:
  explicit gpu(int index);

  const cuda_driver& api_;
  cuda_driver::context context_ = nullptr;
  /// For work that must stay out of graphs.
  cuda_driver::stream side_stream_ = nullptr;
};

}  // namespace sheaf::detail
