// The handle against which kernels are written once, for a GPU, the simulator and the CPU.
#pragma once

#if defined(__CUDA_ARCH__)
#include <sheaf/simt/cuda/primitives.hpp>
#else
#include <sheaf/simt/host/primitives.hpp>
#endif

#include <cstddef>
#include <cstdint>

namespace sheaf::detail {

inline constexpr int most_group_size = 1024;

/// Each block's memory for Sheaf's own exchanges. Whoever uses it ends with a barrier.
inline constexpr std::size_t exchange_bytes = 8192;
inline constexpr std::size_t shared_alignment = 128;

struct launch_shape {
  std::int64_t blocks;
  int threads;
  std::int64_t scratch_bytes = 0;
};

/// The line of the call that this is a default argument of. It tells barriers apart.
struct source_line {
  SHEAF_INLINE constexpr explicit source_line(int line = __builtin_LINE())
      : number(static_cast<std::uint32_t>(line)) {}
  std::uint32_t number;
};

struct thread {
  SHEAF_INLINE int lane() const { return rank & (warp_size - 1); }
  SHEAF_INLINE int warp() const { return rank / warp_size; }
  /// The lanes that this warp has.
  SHEAF_INLINE std::uint32_t lanes() const {
    return std::uint32_t{full_warp} >> (warp_size - warp_threads(rank, size));
  }

  SHEAF_INLINE void barrier(source_line at = source_line()) const {
    primitives::barrier(host, at.number);
  }
  /// A barrier that tells whether any thread voted true.
  SHEAF_INLINE bool barrier_any(bool vote, source_line at = source_line()) const {
    return primitives::barrier_any(host, vote, at.number);
  }

  /// Null on a GPU.
  host_kernel* host;
  int rank;
  int size;
  std::int64_t block;
  std::byte* scratch;
  /// Null on the CPU, whose groups meet in other ways.
  std::byte* exchange;
};

}  // namespace sheaf::detail
