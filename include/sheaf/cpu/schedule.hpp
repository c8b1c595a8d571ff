// Decides, from elapsed time, whether a call gets threads, and shares its work among them.
#pragma once

#include <sheaf/reduce/scratch.hpp>

#include <cstddef>
#include <cstdint>

namespace sheaf::detail {

/// A borrowed callable, so that scheduling is compiled once, in the library.
template <class... Arguments>
class callback {
 public:
  template <class F>
  callback(const F& f)
      : target_(&f), bytes_(sizeof f), call_([](const void* target, Arguments... arguments) {
          (*static_cast<const F*>(target))(arguments...);
        }) {}

  void operator()(Arguments... arguments) const { call_(target_, arguments...); }

  /// Starts to fetch the callable from the core that made it.
  void prefetch() const {
    for (std::size_t at = 0; at < bytes_; at += cache_line) {
      __builtin_prefetch(static_cast<const char*>(target_) + at);
    }
  }

 private:
  const void* target_;
  std::size_t bytes_;
  void (*call_)(const void*, Arguments...);
};

/// What a unit of work cost when a call site last ran. It steers the schedule, never a result.
struct cost_history {
  float nanoseconds = -1;
  /// Whether its blocks differed much in cost. Assumed until seen otherwise.
  bool uneven = true;
};

template <class... CallSite>
inline constinit cost_history history_of;

struct block_limits {
  /// The size of a block's partial result, which makes many small blocks dear.
  std::size_t partial_bytes = 0;
  /// Whether blocks must be subtrees. Else they may have any size, and so balance better.
  bool subtrees = false;
  /// Whether blocks are single units that start in order, so that they can take turns.
  bool ordered = false;
  /// Whether block 0 must run on the caller.
  bool first_on_caller = false;
};

/// One call's passage through units 0 to `units`: first alone, then, if need be, in blocks.
class schedule {
 public:
  schedule(int threads, cost_history& history, std::int64_t units, block_limits limits = {})
      : threads_(threads), history_(&history), units_(units), limits_(limits) {}

  /// Runs `work(begin, end)` on this thread, in order, until nothing is left, and then returns
  /// true, or until the rest is worth sharing.
  bool run_alone(callback<std::int64_t, std::int64_t> work);

  /// Runs the rest as `work(block, begin, end)` on any threads, and rethrows the first exception.
  /// Block 0 goes on from `run_alone` to a multiple of `block_units()`, the size of the others.
  void run_blocks(callback<std::int64_t, std::int64_t, std::int64_t> work);

  std::int64_t blocks() const { return blocks_; }
  std::int64_t block_units() const { return block_units_; }
  /// A bound on `blocks()` that timing doesn't change, so that scratch of this size is reused.
  std::int64_t most_blocks() const;

  /// Runs `work` once all earlier blocks have had their turn. False if one of them threw.
  bool take_turn(std::int64_t block, callback<> work);

 private:
  bool probe(callback<std::int64_t, std::int64_t> work);
  void plan(double nanoseconds_left);
  void learn(std::int64_t busy, bool uneven);
  void remember(double nanoseconds, std::int64_t units);

  int threads_;
  cost_history* history_;
  std::int64_t units_;
  block_limits limits_;
  std::int64_t done_ = 0;
  /// What history says that all units cost, or negative.
  double expected_ = -1;
  double nanoseconds_alone_ = 0;
  int workers_ = 1;
  std::int64_t block_units_ = 0;
  std::int64_t blocks_ = 0;
  struct job* job_ = nullptr;
};

}  // namespace sheaf::detail
