#include <sheaf/simt/cuda/cuda.hpp>

#include <cstdint>

#include "../../device/cuda/gpu.hpp"

namespace sheaf {

struct cuda::opened {
  explicit opened(const cuda_options& options)
      : device(choose(options)),
        stream(options.stream.value_or(device.main_stream)),
        queue(options.stream ? device.wrap(stream) : device.main_queue) {}

  static detail::gpu& choose(const cuda_options& options) {
    // CUDA names its two default streams by the addresses 1 and 2.
    CUstream_st* const given = options.stream.value_or(nullptr);
    const auto handle = reinterpret_cast<std::uintptr_t>(given);
    if (handle == 2) {
      detail::refuse("sheaf::cuda: cudaStreamPerThread is another stream on each thread, but an ",
                     "executor's calls share scratch memory, so create a stream");
    }
    if (handle <= 1)
      return options.device ? detail::gpu::at(*options.device) : detail::gpu::current();
    detail::gpu& owner = detail::gpu::of(given);
    if (options.device && *options.device != owner.ordinal) {
      detail::refuse("sheaf::cuda: the stream is on device ", owner.ordinal, ", not on device ",
                     *options.device);
    }
    return owner;
  }

  detail::gpu& device;
  CUstream_st* stream;
  std::shared_ptr<detail::queue> queue;
};

cuda::cuda(const cuda_options& options) : cuda(opened(options)) {}

// A file may be compiled to take the null stream for its thread's own. Stream 1 is always the same.
cuda::cuda(const opened& parts)
    : device_executor(detail::queue_handle({parts.queue})),
      device_(parts.device.ordinal),
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      stream_(parts.stream != nullptr ? parts.stream : reinterpret_cast<CUstream_st*>(1)),
      scratch_bytes_(parts.device.most_shared_bytes -
                     static_cast<std::int64_t>(detail::exchange_bytes)) {}

}  // namespace sheaf
