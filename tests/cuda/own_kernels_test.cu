// The ranges in a user's own __global__ functions.
#include <cuda/support.hpp>

namespace {

using namespace support;
using OwnKernels = WithGpu;

__global__ void count_visits(int begin, int end, int step, int* visits) {
  for (const int i : sheaf::grid_stride_range(end)) atomicAdd(&visits[i], 1);
  for (const int i : sheaf::grid_stride_range(begin, end)) atomicAdd(&visits[i], 10);
  for (const int i : sheaf::grid_stride_range(begin, end, step)) atomicAdd(&visits[i], 100);
}

__global__ void mark_even(int count, unsigned* words) {
  for (const auto [i, mask] : sheaf::grid_stride_range(count, sheaf::full_warp)) {
    const unsigned even = __ballot_sync(mask, i % 2 == 0);
    if (threadIdx.x % sheaf::warp_size == 0) words[i / sheaf::warp_size] = even;
  }
}

TEST_F(OwnKernels, CoverEachRangeOnAnyGrid) {
  const sheaf::cuda gpu;
  for (const int threads : {32, 128, 160, 512}) {
    for (const int blocks : {1, 10, 100}) {
      sheaf::buffer<int> visits(10'001, 0);
      count_visits<<<blocks, threads, 0, gpu.stream()>>>(42, 10'000, 3,
                                                         visits.read_write(gpu).data());
      std::vector<int> expected(10'001);
      for (int i = 0; i < 10'000; ++i) expected[i] = i < 42 ? 1 : (i % 3 == 0 ? 111 : 11);
      EXPECT_EQ(contents(visits), expected);

      sheaf::buffer<unsigned> words(4, 0);
      mark_even<<<blocks, threads, 0, gpu.stream()>>>(100, words.read_write(gpu).data());
      EXPECT_THAT(contents(words),
                  testing::ElementsAre(0x5555'5555, 0x5555'5555, 0x5555'5555, 0x5));
      ASSERT_CUDA(cudaGetLastError());
    }
  }
}

}  // namespace
