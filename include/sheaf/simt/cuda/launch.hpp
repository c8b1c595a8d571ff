// Runs a kernel on a GPU. Only nvcc sees this file.
#pragma once

#include <cuda_runtime.h>
#include <sheaf/simt/cuda/cuda.hpp>

#include <string>

namespace sheaf::detail {

template <class Kernel>
__global__ void __launch_bounds__(Kernel::most_threads)
    run_on_gpu(const __grid_constant__ Kernel kernel) {
  extern __shared__ __align__(shared_alignment) std::byte group_scratch[];
  __shared__ __align__(shared_alignment) std::byte exchange[exchange_bytes];
  // Only an nd_range chooses its block size. A constant one unrolls the exchanges.
  const int size =
      Kernel::most_threads == most_group_size ? static_cast<int>(blockDim.x) : Kernel::most_threads;
  const auto rank = static_cast<int>(threadIdx.x);
  __builtin_assume(rank >= 0 && rank < size);
  kernel(thread{nullptr, rank, size, blockIdx.x, group_scratch, exchange});
}

template <class Kernel>
struct kernel_in_memory {
  static constexpr int most_threads = Kernel::most_threads;
  SHEAF_INLINE void operator()(const thread& t) const {
    if (host_bytes != sizeof(Kernel)) refuse("sheaf::cuda: the kernel's layout differs on the GPU");
    (*kernel)(t);
  }
  const Kernel* kernel;
  std::size_t host_bytes = sizeof(Kernel);
};

inline void check_launch_status(const queue_call& call, cudaError_t status) {
  if (status == cudaSuccess) return;
  static_cast<void>(
      cudaGetLastError());  // Reported here, and so not again by the user's next check.
  throw device_error(std::string(call.operation()) + ": the launch failed: " +
                     cudaGetErrorString(status) + " (" + cudaGetErrorName(status) + ")");
}

/// nvcc 13.0 lays out a [[no_unique_address]] member differently on the GPU, which would then read
/// all later captures from the wrong place.
inline bool check_layout(const queue_call& call, const void* entry, std::size_t host_bytes) {
  std::size_t offset = 0;
  std::size_t gpu_bytes = 0;
  check_launch_status(call, cudaFuncGetParamInfo(entry, 0, &offset, &gpu_bytes));
  if (gpu_bytes != host_bytes) {
    refuse(call.operation(), ": nvcc has laid out the kernel's captures in ", gpu_bytes,
           " bytes for the GPU, but in ", host_bytes, " for the host; capture no std::span of ",
           "fixed extent, and nothing else with a [[no_unique_address]] member");
  }
  return true;
}

template <class Kernel>
void launch_kernel(const cuda& on, queue_call& call, const launch_shape& shape,
                   const Kernel& kernel) {
  constexpr std::size_t most_parameter_bytes = 32'000;
  if constexpr (sizeof(Kernel) > most_parameter_bytes) {
    const auto* staged = static_cast<const Kernel*>(call.stage_kernel(&kernel, sizeof kernel));
    launch_kernel(on, call, shape, kernel_in_memory<Kernel>{staged});
  } else {
    check_shape(call, shape, on.scratch_bytes());
    const auto* const entry = reinterpret_cast<const void*>(&run_on_gpu<Kernel>);
    [[maybe_unused]] static const bool checked_once = check_layout(call, entry, sizeof kernel);
    // A block gets more than 48 KiB of shared memory only on request.
    if (shape.scratch_bytes + static_cast<std::int64_t>(exchange_bytes) > (48 << 10)) {
      check_launch_status(call,
                          cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                               static_cast<int>(on.scratch_bytes())));
    }
    void* parameter = const_cast<Kernel*>(&kernel);
    check_launch_status(
        call, cudaLaunchKernel(entry, dim3(static_cast<unsigned>(shape.blocks)),
                               dim3(static_cast<unsigned>(shape.threads)), &parameter,
                               static_cast<std::size_t>(shape.scratch_bytes), on.stream()));
    call.count_launch();
  }
}

}  // namespace sheaf::detail
