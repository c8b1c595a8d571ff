// A kernel that the host runs, as its threads see it. They take turns on fibers, and all that they
// do together is a meeting.
#pragma once

#include <sheaf/cpu/schedule.hpp>
#include <sheaf/index/grid.hpp>

#include <cstdint>

namespace sheaf::detail {

enum class meeting_kind : std::uint8_t { barrier, gather, ballot, shuffle, warp_barrier };

/// Gets the `slot` of each thread of a block, in order.
using gathering = callback<void* const*>;

struct meeting {
  meeting_kind kind;
  /// The source line of a block's meeting, or the lanes of a warp's.
  std::uint32_t place;
  /// A vote, what is shuffled, or what all must agree on to gather.
  std::uint64_t word = 0;
  int source_lane = 0;
  void* slot = nullptr;
  /// One thread runs its own, for all.
  const gathering* settle = nullptr;
};

class host_kernel : public host_grid {
 public:
  /// Waits for the other threads, and returns the votes or the shuffled word.
  virtual std::uint64_t meet(const meeting& asked) = 0;

  std::uint32_t ballot(std::uint32_t mask, bool vote) final {
    return static_cast<std::uint32_t>(meet({meeting_kind::ballot, mask, vote ? 1U : 0U}));
  }

  /// Throws device_error, which names the current block and thread.
  [[noreturn]] void report_index(const char* what, std::int64_t index, std::int64_t count);

 protected:
  /// It is the running grid of its thread for as long as it lives.
  explicit host_kernel(bool is_simulated)
      : host_grid(is_simulated), outer_(std::exchange(running_grid, this)) {}
  ~host_kernel() { running_grid = outer_; }

 private:
  host_grid* outer_;
};

}  // namespace sheaf::detail
