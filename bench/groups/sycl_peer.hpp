// The same kernels under DPC++, which only its own compiler builds.
#pragma once

#include <cstdint>

namespace bench::sycl_peer {

/// Memory that both libraries can read.
float* allocate(std::int64_t count);

float sum(const float* x, std::int64_t items, int group);
float dot_2d(const float* x, const float* y, std::int64_t rows, std::int64_t columns);
/// Each item takes its neighbour's value through scratch memory, across a barrier.
float sum_after_barrier(const float* x, std::int64_t items, int group);

}  // namespace bench::sycl_peer
