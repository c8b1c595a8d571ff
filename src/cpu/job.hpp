#pragma once

#include <sheaf/cpu/schedule.hpp>
#include <sheaf/reduce/scratch.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>

#include "clock.hpp"
#include "sanitizers.hpp"

namespace sheaf::detail {

/// The blocks of one call, as the threads that share it see them.
struct job {
  /// A stretch of blocks that one worker starts on, and others finish if it is slow. A worker
  /// gets the same stretch in each call, and so finds that data in its own cache.
  struct alignas(cache_line) queue {
    std::atomic<std::int64_t> next;
    std::int64_t first;
    std::int64_t end;
  };

  /// In nanoseconds.
  struct effort {
    std::int64_t busy = 0;
    std::int64_t longest_block = 0;
  };

  /// Runs blocks until none is left to start.
  effort work_as(int worker) noexcept {
    effort spent;
    posted.acquire();
    std::int64_t before = rough_nanoseconds();
    const auto run_timed = [&](std::int64_t block) {
      run(block);
      const std::int64_t now = rough_nanoseconds();
      spent.busy += now - before;
      spent.longest_block = std::max(spent.longest_block, now - before);
      before = now;
    };
    try {
      // Block 0 is in no queue if it is the caller's.
      if (worker == 0 && queues[0].first == 1) run_timed(0);
      for (int k = 0; k < queue_count; ++k) {
        queue& from = queues[(worker + k) % queue_count];
        while (from.next.load(std::memory_order_relaxed) < from.end && !failed.load()) {
          const std::int64_t ticket = from.next.fetch_add(1, std::memory_order_relaxed);
          if (ticket < from.end) run_timed(backwards ? from.first + from.end - 1 - ticket : ticket);
        }
      }
    } catch (...) {
      if (!failed.exchange(true)) error = std::current_exception();
    }
    finished.release();
    return spent;
  }

  void run(std::int64_t block) const {
    const std::int64_t aligned = origin + (block * block_units);
    work(block, block == 0 ? begin : aligned, aligned + std::min(block_units, end - aligned));
  }

  callback<std::int64_t, std::int64_t, std::int64_t> work;
  queue* queues;
  std::int64_t origin;
  std::int64_t begin;
  std::int64_t end;
  std::int64_t block_units;
  int queue_count;
  bool backwards;
  std::atomic<bool> failed = false;

  alignas(cache_line) std::atomic<std::int64_t> turn = 0;
  std::exception_ptr error = nullptr;
  ordering posted{};
  ordering finished{};
  ordering turns{};
};

}  // namespace sheaf::detail
