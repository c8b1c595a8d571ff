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
/// Tiny calls can't be timed, and must not make a huge one from the same site look free.
constexpr double least_unit_nanoseconds = 0.005;
/// The least work that is worth one more thread.
constexpr double worker_nanoseconds = 1'000;

/// What it costs a worker to claim a block.
constexpr double claim_nanoseconds = 120;

/// What it costs the caller to fetch a block's partial result and join it, while all others idle.
double join_nanoseconds(const block_limits& limits) {
  return limits.partial_bytes == 0 ? 0 : 5 + (0.15 * static_cast<double>(limits.partial_bytes));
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
  expected_ =
      (known < 0 ? known : std::max(known, least_unit_nanoseconds)) * static_cast<double>(units_);
  if (expected_ >= least_shared_nanoseconds && expected_ >= team::of(threads_).break_even()) {
    plan(expected_);
    return false;
  }
  return probe(work);
}

bool schedule::probe(callback<std::int64_t, std::int64_t> work) {
  // A call that was quick before looks at the clock once on the way, in case it no longer is.
  // Others look at doubling intervals, but often enough to notice a slow stretch near the end.
  const bool quick = expected_ >= 0 && expected_ < least_shared_nanoseconds;
  const std::int64_t eighth = ceil_pow2(ceil_div(units_, 8));
  std::int64_t step = expected_ >= 0 ? eighth : 1;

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
    step = std::min(done_, expected_ >= 0 ? 2 * eighth : std::max<std::int64_t>(1, eighth / 4));
  }
}

void schedule::plan(double nanoseconds_left) {
  const std::int64_t left = units_ - done_;
  // The caller joins two partial results or more for each worker, so too many slow the call.
  const double join = join_nanoseconds(limits_);
  const double useful = std::min({nanoseconds_left / worker_nanoseconds, static_cast<double>(left),
                                  std::sqrt(nanoseconds_left / ((2 * join) + 1))});
  workers_ = static_cast<int>(std::clamp(useful, 2.0, static_cast<double>(threads_)));

  // With k blocks each, a worker pays k overheads, and at the end idles for about half a block.
  // Even work hardly idles, and a block that changes threads has to change caches too.
  const bool uneven = std::atomic_ref(history_->uneven).load(std::memory_order_relaxed);
  const double overhead = claim_nanoseconds + (workers_ * join);
  const double best = std::sqrt(nanoseconds_left / workers_ / ((uneven ? 0.5 : 8) * overhead));
  const auto most = static_cast<double>(most_blocks_per_worker(limits_));
  const auto each = static_cast<std::int64_t>(std::min(std::max(best, 2.0), most));
  block_units_ = ceil_div(left, each * workers_);
  if (limits_.ordered) {
    block_units_ = 1;
  } else if (limits_.subtrees) {
    block_units_ = floor_pow2(block_units_);
  } else if (block_units_ > 256) {
    block_units_ = ceil_div(block_units_, 64) * 64;  // Whole vectors, and whole cache lines.
  }

  blocks_ = ceil_div(units_, block_units_) - (done_ / block_units_);
  workers_ = static_cast<int>(std::min<std::int64_t>(workers_, blocks_));
}

std::int64_t schedule::most_blocks() const {
  return std::min(units_, (2 * most_blocks_per_worker(limits_) * threads_) + 2);
}

void schedule::run_blocks(callback<std::int64_t, std::int64_t, std::int64_t> work) {
  const int queue_count = limits_.ordered ? 1 : workers_;
  const scratch<job::queue, 16 * cache_line> queues(threads_);
  // Rounding up favours the caller, which starts first.
  const auto boundary = [&](int k) {
    return k == 0 && limits_.first_on_caller ? 1 : ceil_div(blocks_ * k, queue_count);
  };
  for (int k = 0; k < queue_count; ++k) {
    ::new (&queues[k])
        job::queue{.next = boundary(k), .first = boundary(k), .end = boundary(k + 1)};
  }
  // Solvers sweep the same arrays again and again. Turning round each time starts a sweep on what
  // the last one left in the cache, where going the same way would have evicted it first.
  static thread_local bool backwards = false;
  backwards = !backwards;
  job shared{.work = work,
             .queues = queues.data(),
             .origin = done_ - (done_ % block_units_),
             .begin = done_,
             .end = units_,
             .block_units = block_units_,
             .queue_count = queue_count,
             .backwards = !limits_.ordered && backwards};
  job_ = &shared;
  shared.posted.release();
  const auto [own, helpers_busy] = team::of(threads_).run(shared, workers_ - 1);
  shared.finished.acquire();
  job_ = nullptr;
  if (shared.error) std::rethrow_exception(shared.error);

  const std::int64_t busy = own.busy + helpers_busy;
  learn(busy, own.longest_block > 2 * busy / blocks_ || own.busy < busy / workers_ * 2 / 3);
}

void schedule::learn(std::int64_t busy, bool uneven) {
  const std::atomic_ref was_uneven(history_->uneven);
  if (was_uneven.load(std::memory_order_relaxed) != uneven)
    was_uneven.store(uneven, std::memory_order_relaxed);

  // Sharing blurs the cost: it adds overhead, and gives the data more cache. Only a clear change
  // counts, and a small call is now and then run alone, lest the overhead itself keep it shared.
  const double measured = nanoseconds_alone_ + static_cast<double>(busy);
  if (measured < 2 * least_shared_nanoseconds * workers_ && rough_nanoseconds() / 8 % 64 == 0) {
    remember(0, units_);
  } else if (measured > 2 * expected_ || measured < expected_ / 2) {
    remember(measured, units_);
  }
}

bool schedule::take_turn(std::int64_t block, callback<> work) {
  for (backoff wait(team::of(threads_).crowded()); job_->turn.load() != block; wait.pause()) {
    if (job_->failed.load()) return false;
  }
  job_->turns.acquire();
  work();
  job_->turns.release();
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
