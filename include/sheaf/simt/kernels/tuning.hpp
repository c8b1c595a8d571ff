// The sizes of the GPU kernels. None of them changes a result.
#pragma once

#include <sheaf/reduce/tree.hpp>

namespace sheaf::detail::tuning {

/// Four or more such blocks fill a multiprocessor, so one that waits at its end leaves little idle.
inline constexpr int block_threads = 256;

/// Several waves of blocks on the largest GPUs, so that the last, partial wave costs little.
inline constexpr std::int64_t plenty_of_blocks = 4096;

/// The widest load of one thread.
inline constexpr int load_bytes = 16;

/// Loads that a thread starts before it uses the first. At 3 TB/s and 600 ns, each multiprocessor
/// needs about 14 KB under way: 8 loads of 4 bytes by 450 threads.
constexpr int loads_in_flight(std::size_t value_bytes) {
  if (value_bytes <= 16) return 8;
  return value_bytes <= 32 ? 4 : 2;
}

/// A thread keeps this many finished subtrees in registers, and so makes up to 2^levels passes.
constexpr int pass_levels(std::size_t value_bytes) { return value_bytes <= 32 ? 3 : 1; }

/// The registers, in bytes, for each of those subtrees.
inline constexpr int subtree_bytes = 32;

/// A thread's items in a scan: 64 bytes of values, or else one.
constexpr int scan_items(std::size_t value_bytes) {
  return static_cast<int>(lesser<std::int64_t>(
      16, floor_pow2(greater<std::int64_t>(1, 64 / static_cast<int>(value_bytes)))));
}

/// Threads that each fold a run into a large accumulator are few, so small blocks spread them.
inline constexpr int run_threads = 64;

/// Where order is free, large accumulators take this much memory in all, to stay in cache.
inline constexpr std::int64_t accumulators_bytes = std::int64_t{32} << 20;

/// Up to this size, a thread folds its run in registers and local memory.
inline constexpr std::size_t private_accumulator_bytes = 1024;

}  // namespace sheaf::detail::tuning
