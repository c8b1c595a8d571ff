#pragma once

#include <sheaf/cpu/schedule.hpp>
#include <sheaf/reduce/scratch.hpp>

#include <atomic>
#include <cstdint>
#include <exception>

#include "clock.hpp"

namespace sheaf::detail {

/// The blocks of one call, as the threads that share it see them.
struct job {
  /// A stretch of blocks that one worker starts on, and others finish if it is slow. A worker
  /// gets the same stretch in each call, and so finds that data in its own cache.
  struct alignas(cache_line) queue {
    std::atomic<std::int64_t> next;
    std::int64_t end;
  };

  /// Runs blocks until none is left to start. Returns the nanoseconds that they took.
  std::int64_t work_as(int worker) noexcept {
    std::int64_t busy = 0;
    try {
      for (int k = 0; k < queue_count; ++k) {
        queue& from = queues[(worker + k) % queue_count];
        while (from.next.load(std::memory_order_relaxed) < from.end && !failed.load()) {
          const std::int64_t block = from.next.fetch_add(1, std::memory_order_relaxed);
          if (block >= from.end) break;
          const std::int64_t start = rough_nanoseconds();
          const std::int64_t aligned = origin + (block * block_units);
          work(block, block == 0 ? begin : aligned,
               end - aligned < block_units ? end : aligned + block_units);
          busy += rough_nanoseconds() - start;
        }
      }
    } catch (...) {
      if (!failed.exchange(true)) error = std::current_exception();
    }
    return busy;
  }

  callback<std::int64_t, std::int64_t, std::int64_t> work;
  queue* queues;
  std::int64_t origin;
  std::int64_t begin;
  std::int64_t end;
  std::int64_t block_units;
  int queue_count;
  std::atomic<bool> failed = false;

  alignas(cache_line) std::atomic<std::int64_t> turn = 0;
  std::exception_ptr error = nullptr;
};

}  // namespace sheaf::detail
