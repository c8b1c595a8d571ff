// Where the calling thread stands in a kernel's grid: on a GPU, or in a kernel that the host runs.
#pragma once

#include <sheaf/index/annotations.hpp>

#include <cstdint>

namespace sheaf {

inline constexpr int warp_size = 32;

/// One bit for each lane of a warp. It converts to the `unsigned` that CUDA's intrinsics take, but
/// is a type of its own, so that a mask is never taken for a bound.
enum lane_mask : std::uint32_t { full_warp = 0xFFFF'FFFF };

namespace detail {

struct grid_position {
  std::uint32_t thread;
  std::uint32_t threads;
  std::uint32_t block;
  std::uint32_t blocks;
};

/// A kernel that the host is running. Each function acts for the kernel's current thread.
class host_grid {
 public:
  virtual grid_position position() = 0;
  virtual std::uint32_t ballot(std::uint32_t mask, bool vote) = 0;
  /// Lets other threads of a simulated kernel run.
  virtual void interleave() = 0;

  const bool simulated;

 protected:
  explicit host_grid(bool is_simulated) : simulated(is_simulated) {}
  ~host_grid() = default;
};

/// Visible, so that all shared libraries of a program use the same one.
[[gnu::visibility("default")]] inline constinit thread_local host_grid* running_grid = nullptr;

// Host code outside any kernel is a grid of one thread.
SHEAF_INLINE grid_position this_position() {
#if defined(__CUDA_ARCH__)
  return {threadIdx.x, blockDim.x, blockIdx.x, gridDim.x};
#else
  return running_grid != nullptr ? running_grid->position() : grid_position{0, 1, 0, 1};
#endif
}

SHEAF_INLINE lane_mask warp_vote(std::uint32_t mask, bool vote) {
#if defined(__CUDA_ARCH__)
  return lane_mask{__ballot_sync(mask, vote)};
#else
  if (running_grid == nullptr) return lane_mask{vote ? 1U : 0U};
  return lane_mask{running_grid->ballot(mask, vote)};
#endif
}

/// The threads in the warp of thread `rank`. A block's last warp may be short.
SHEAF_INLINE constexpr int warp_threads(int rank, int threads) {
  const int left = threads - (rank & -warp_size);
  return left < warp_size ? left : warp_size;
}

}  // namespace detail
}  // namespace sheaf
