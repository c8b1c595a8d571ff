// Pairs of kernels that do the same, by hand and with a range. Only their code is looked at.
#include <sheaf/range.hpp>

#define KERNEL(name, ...) extern "C" __global__ void name(float* out, __VA_ARGS__)

KERNEL(size_by_hand, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    out[i] *= 2;
}
KERNEL(size_by_range, int n) {
  for (const int i : sheaf::grid_stride_range(n)) out[i] *= 2;
}

KERNEL(wide_by_hand, long begin, long end) {
  const long threads = long{gridDim.x} * blockDim.x;
  for (long i = begin + long{blockIdx.x} * blockDim.x + threadIdx.x; i < end; i += threads)
    out[i] *= 2;
}
KERNEL(wide_by_range, long begin, long end) {
  for (const long i : sheaf::grid_stride_range(begin, end)) out[i] *= 2;
}

KERNEL(step_by_hand, int begin, int end) {
  const int rank = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = begin + 3 * rank; i < end; i += 3 * gridDim.x * blockDim.x) out[i] *= 2;
}
KERNEL(step_by_range, int begin, int end) {
  for (const int i : sheaf::grid_stride_range(begin, end, 3)) out[i] *= 2;
}

KERNEL(block_by_hand, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] *= 2;
}
KERNEL(block_by_range, int n) {
  for (const int i : sheaf::block_stride_range(n)) out[i] *= 2;
}

KERNEL(mask_by_hand, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (unsigned mask = __ballot_sync(~0U, i < n); i < n; mask = __ballot_sync(mask, i < n)) {
    out[i] = __shfl_xor_sync(mask, out[i], 1);
    i += gridDim.x * blockDim.x;
  }
}
KERNEL(mask_by_range, int n) {
  for (const auto [i, mask] : sheaf::grid_stride_range(n, sheaf::full_warp)) {
    out[i] = __shfl_xor_sync(mask, out[i], 1);
  }
}
