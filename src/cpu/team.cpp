#include "team.hpp"

#include <pthread.h>
#include <sheaf/cpu/cpu.hpp>
#include <sheaf/cpu/float_mode.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>

#include "clock.hpp"
#include "job.hpp"
#include "workers.hpp"

namespace sheaf::detail {
namespace {

// A sleeping thread takes tens of microseconds to wake, and a new one hundreds to start.
constexpr double wake_nanoseconds = 60'000;
constexpr double start_nanoseconds = 500'000;
/// How long an idle helper watches the board.
constexpr std::int64_t linger_nanoseconds = 100'000;

// The fields of a posting's state. One word, so that joining and leaving each take one operation.
constexpr int seats_shift = 11;
constexpr int busy_shift = 22;
constexpr std::uint64_t inside_mask = (1U << seats_shift) - 1;
constexpr std::uint64_t seats_mask = inside_mask << seats_shift;
constexpr std::int64_t longest_busy = std::int64_t{1} << 31;

bool has_seat(std::uint64_t state, int helper) {
  return static_cast<int>((state & seats_mask) >> seats_shift) > helper;
}

constinit std::array<std::atomic<team*>, cpu::max_threads + 1> teams{};

// The parent's helpers and callers don't exist in the child, so its teams are abandoned.
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] {
  static constinit std::array<team*, cpu::max_threads + 1> abandoned{};
  for (std::size_t i = 0; i < teams.size(); ++i) {
    if (teams[i] != nullptr) abandoned[i] = teams[i].exchange(nullptr);
  }
  pin(abandoned);  // Keeps them reachable for leak checkers.
  forget_workers();
});

}  // namespace

team& team::of(int threads) {
  std::atomic<team*>& entry = teams[static_cast<std::size_t>(threads)];
  team* found = entry.load();
  if (found != nullptr) return *found;
  auto made = std::make_unique<team>(threads);
  return entry.compare_exchange_strong(found, made.get()) ? *made.release() : *found;
}

team::team(int threads)
    : awake_(static_cast<std::size_t>(threads - 1)),
      crowded_(threads > usable_cores()),
      workers_(threads - 1) {}

double team::break_even() const {
  if (awake_.front().load(std::memory_order_relaxed)) return least_shared_nanoseconds;
  const double cost =
      started_.load(std::memory_order_relaxed) ? wake_nanoseconds : start_nanoseconds;
  const bool on_streak =
      static_cast<double>(streak_.load(std::memory_order_relaxed)) > 2 * cost &&
      rough_nanoseconds() - streak_end_.load(std::memory_order_relaxed) < linger_nanoseconds;
  return on_streak ? least_shared_nanoseconds : cost;
}

void team::missed(std::int64_t start, std::int64_t end) {
  // Callers may race here, which at worst wakes helpers a little early or late.
  const bool continues = start - streak_end_.load(std::memory_order_relaxed) < linger_nanoseconds;
  const std::int64_t before = continues ? streak_.load(std::memory_order_relaxed) : 0;
  streak_.store(before + (end - start), std::memory_order_relaxed);
  streak_end_.store(end, std::memory_order_relaxed);
}

team::efforts team::run(job& work, int helpers) {
  auto* const place = std::ranges::find_if(board_, [](posting& p) {
    return !p.taken.load(std::memory_order_relaxed) && !p.taken.exchange(true);
  });
  if (place == board_.end()) return {work.work_as(0)};

  place->work = &work;
  place->queues = work.queues;
  place->blocks = work.work;
  // Not a store: a helper that came too late for the last job may still be stepping out.
  place->state.fetch_add((static_cast<std::uint64_t>(helpers) << seats_shift) - place->left_busy);
  wake(helpers);
  const job::effort own = work.work_as(0);

  std::uint64_t state = place->state.fetch_and(~seats_mask);
  for (backoff wait(crowded_); (state & inside_mask) != 0; state = place->state.load())
    wait.pause();

  place->left_busy = state >> busy_shift << busy_shift;
  place->taken.store(false, std::memory_order_release);
  return {own, static_cast<std::int64_t>(state >> busy_shift)};
}

void team::wake(int helpers) {
  for (int helper = 0; helper < helpers; ++helper) {
    std::atomic<bool>& awake = awake_[static_cast<std::size_t>(helper)];
    if (awake.load() || awake.exchange(true)) continue;
    started_.store(true, std::memory_order_relaxed);
    try {
      workers_.start([this, helper] { serve(helper); });
    } catch (const std::exception&) {
      // Out of threads or memory. Those that are there do the work, with the same result.
      awake.store(false);
      return;
    }
  }
}

void team::serve(int helper) noexcept {
  std::atomic<bool>& awake = awake_[static_cast<std::size_t>(helper)];
  // A body that waits in oneTBB may pick this task up. It could then wait for the turn of a block
  // that lies further down its own stack.
  static thread_local bool serving = false;
  if (serving) {
    awake.store(false);
    return;
  }
  serving = true;
  do {
    for (backoff idle(crowded_); idle.pause() < linger_nanoseconds;) {
      while (help(helper)) idle = backoff(crowded_);
    }
    awake.store(false);
    // A caller that posted just now saw this helper awake, and woke nobody.
  } while (std::ranges::any_of(
               board_, [helper](const posting& p) { return has_seat(p.state.load(), helper); }) &&
           !awake.exchange(true));
  serving = false;
}

bool team::help(int helper) noexcept {
  for (posting& place : board_) {
    if (!has_seat(place.state.load(std::memory_order_relaxed), helper)) continue;
    // All helpers come at once, and with compare-and-swap, each would retry for each other one.
    if (!has_seat(place.state.fetch_add(1), helper)) {
      place.state.fetch_sub(1);
      continue;
    }
    __builtin_prefetch(place.work);
    __builtin_prefetch(&place.work->failed);
    __builtin_prefetch(place.queues + helper + 1, 1);
    if (const auto& blocks = place.blocks) blocks->prefetch();

    const default_float_mode mode;
    const auto busy = static_cast<std::uint64_t>(
        std::clamp<std::int64_t>(place.work->work_as(helper + 1).busy, 0, longest_busy));
    // No block is left to start, so nobody else need join.
    place.state.fetch_and(~seats_mask);
    place.state.fetch_add((busy << busy_shift) - 1);
    return true;
  }
  return false;
}

}  // namespace sheaf::detail
