#pragma once

#include <sheaf/reduce/scratch.hpp>

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "job.hpp"
#include "workers.hpp"

namespace sheaf::detail {

/// The helpers of all calls with one thread count. A helper is a task that watches a board of
/// jobs until none has come for a while. Back-to-back calls thus reach it by a cache line, in a
/// fraction of the time that spawning a task takes.
///
/// A caller works on its own job, and waits only for helpers that have joined it. A call thus
/// ends even if no helper ever comes, which is what makes nested and concurrent calls safe.
class team {
 public:
  /// Teams live as long as the process.
  static team& of(int threads);

  explicit team(int threads);

  /// How many nanoseconds of work it takes for help to pay, as things stand.
  double break_even() const;

  /// Notes that a call ran alone which watching helpers would have sped up. Enough of those in
  /// quick succession lower `break_even`.
  void missed(std::int64_t start, std::int64_t end);

  struct efforts {
    job::effort caller;
    std::int64_t helpers_busy = 0;
  };

  /// Works on `work` with up to `helpers` others.
  efforts run(job& work, int helpers);

  bool crowded() const { return crowded_; }

 private:
  struct posting {
    // Helpers poll the line below, so a caller reserves the posting on a line of its own.
    alignas(cache_line) std::atomic<bool> taken;
    /// What the last job left in `state`.
    std::uint64_t left_busy = 0;
    /// The helpers that are in, the helpers that may join, and the time of those that have left.
    alignas(cache_line) std::atomic<std::uint64_t> state;
    job* work = nullptr;
    // Repeated from the job, so that a helper can ask for all three at once.
    job::queue* queues = nullptr;
    std::optional<callback<std::int64_t, std::int64_t, std::int64_t>> blocks;
  };

  void wake(int helpers);
  void serve(int helper) noexcept;
  bool help(int helper) noexcept;

  std::array<posting, 8> board_{};
  std::vector<std::atomic<bool>> awake_;
  std::atomic<bool> started_ = false;
  bool crowded_;
  workers workers_;
  alignas(cache_line) std::atomic<std::int64_t> streak_ = 0;
  std::atomic<std::int64_t> streak_end_ = 0;
};

/// Handing work to a watching helper and collecting it takes about a microsecond.
inline constexpr double least_shared_nanoseconds = 2'000;

}  // namespace sheaf::detail
