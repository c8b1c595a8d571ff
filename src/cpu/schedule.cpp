#include <sheaf/cpu/schedule.hpp>

#include <sheaf/reduce/scratch.hpp>
#include <sheaf/reduce/tree.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <exception>
#include <new>

#include "clock.hpp"
#include "job.hpp"
#include "team.hpp"

namespace sheaf::detail {
namespace {

/// What a call costs before its first item, and so no part of an item's cost.
constexpr double call_nanoseconds = 60;
/// The least work that is worth one more thread.
constexpr double worker_nanoseconds = 1'200;

/// What it costs to claim a block, and to send its partial result to the caller.
double block_nanoseconds(const block_limits& limits) {
  return 100 + (0.3 * static_cast<double>(limits.partial_bytes));
}

/// Keeps a thread's partial results to a few hundred kilobytes, or to one if they are huge.
std::int64_t most_blocks_per_worker(const block_limits& limits) {
  return std::clamp<std::int64_t>((128 << 10) / static_cast<std::int64_t>(limits.partial_bytes + 1),
                                  1, 256);
}

}  // namespace

bool schedule::run_alone(callback<std::int64_t, std::int64_t> work) {
  if (threads_ == 1 || units_ <= 1) {
    if (units_ > 0) work(0, units_);
    return true;
  }
  const double known = std::atomic_ref(history_->nanoseconds).load(std::memory_order_relaxed);
  const double expected = known * static_cast<double>(units_);
  if (expected >= least_shared_nanoseconds && expected >= team::of(threads_).break_even()) {
    plan(expected);
    return false;
  }
  return probe(work, expected);
}

bool schedule::probe(callback<std::int64_t, std::int64_t> work, double expected) {
  // A call that was quick before looks at the clock once on the way, in case it no longer is.
  // Others look at doubling intervals, but often enough to notice a slow stretch near the end.
  const bool quick = expected >= 0 && expected < least_shared_nanoseconds;
  const std::int64_t eighth = ceil_pow2(ceil_div(units_, 8));
  std::int64_t step = expected >= 0 ? eighth : 1;

  const std::int64_t start = rough_nanoseconds();
  std::int64_t before = start;
  while (true) {
    step = std::min(step, units_ - done_);
    work(done_, done_ + step);
    done_ += step;
    const std::int64_t now = rough_nanoseconds();
    nanoseconds_alone_ = static_cast<double>(now - start);
    if (done_ == units_) {
      remember(nanoseconds_alone_ - call_nanoseconds, units_);
      if (nanoseconds_alone_ >= least_shared_nanoseconds) team::of(threads_).missed(start, now);
      return true;
    }
    if (nanoseconds_alone_ >= least_shared_nanoseconds / 2) {
      // A short step says little: the first items also pay for cold caches and page faults.
      const double left = static_cast<double>(now - before) / static_cast<double>(step) *
                          static_cast<double>(units_ - done_);
      const double break_even = team::of(threads_).break_even();
      if (nanoseconds_alone_ >= break_even / 2 && left >= break_even) {
        plan(left);
        return false;
      }
    } else if (quick) {
      step = units_;
      continue;
    }
    before = now;
    step = std::min(done_, expected >= 0 ? 2 * eighth : std::max<std::int64_t>(1, eighth / 4));
  }
}

void schedule::plan(double nanoseconds_left) {
  const std::int64_t left = units_ - done_;
  const double useful = std::min(nanoseconds_left / worker_nanoseconds, static_cast<double>(left));
  workers_ = static_cast<int>(std::clamp(useful, 2.0, static_cast<double>(threads_)));

  // With k blocks each, a worker pays k overheads, and at the end idles for about half a block.
  const double best = std::sqrt(nanoseconds_left / workers_ / (4 * block_nanoseconds(limits_)));
  const auto each = static_cast<std::int64_t>(
      std::clamp(best, 1.0, static_cast<double>(most_blocks_per_worker(limits_))));
  block_units_ = floor_pow2(ceil_div(left, each * workers_));
  if (limits_.ordered_units != 0) block_units_ = std::min(block_units_, limits_.ordered_units);
  blocks_ = ceil_div(units_, block_units_) - (done_ / block_units_);
  workers_ = static_cast<int>(std::min<std::int64_t>(workers_, blocks_));
}

std::int64_t schedule::most_blocks() const {
  return std::min(units_, (2 * most_blocks_per_worker(limits_) * threads_) + 1);
}

void schedule::run_blocks(callback<std::int64_t, std::int64_t, std::int64_t> work) {
  const int queue_count = limits_.ordered_units != 0 ? 1 : workers_;
  const scratch<job::queue, 16 * cache_line> queues(threads_);
  for (int k = 0; k < queue_count; ++k) {
    ::new (&queues[k])
        job::queue{.next = blocks_ * k / queue_count, .end = blocks_ * (k + 1) / queue_count};
  }
  job shared{.work = work,
             .queues = queues.data(),
             .origin = done_ & -block_units_,
             .begin = done_,
             .end = units_,
             .block_units = block_units_,
             .queue_count = queue_count};
  job_ = &shared;
  const auto busy = static_cast<double>(team::of(threads_).run(shared, workers_ - 1));
  job_ = nullptr;
  if (shared.error) std::rethrow_exception(shared.error);

  // Without this discount, the cost of sharing would itself keep a small call shared.
  const double overhead = static_cast<double>(blocks_) * block_nanoseconds(limits_);
  remember(nanoseconds_alone_ + std::max(busy - overhead, busy / 2), units_);
}

bool schedule::take_turn(std::int64_t block, callback<> work) {
  for (backoff wait(team::of(threads_).crowded()); job_->turn.load() != block; wait.pause()) {
    if (job_->failed.load()) return false;
  }
  work();
  job_->turn.store(block + 1, std::memory_order_release);
  return true;
}

void schedule::remember(double nanoseconds, std::int64_t units) {
  // Threads that call from the same site share this line, so small changes aren't written.
  const std::atomic_ref known(history_->nanoseconds);
  const double before = known.load(std::memory_order_relaxed) * static_cast<double>(units);
  if (before < 0 || std::abs(nanoseconds - before) > (before / 4) + (4 * call_nanoseconds)) {
    known.store(static_cast<float>(std::max(nanoseconds, 0.0) / static_cast<double>(units)),
                std::memory_order_relaxed);
  }
}

}  // namespace sheaf::detail
