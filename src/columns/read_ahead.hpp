#pragma once

#include <sheaf/cpu/feed.hpp>

#include <array>

#include "vec.hpp"

namespace sheaf::detail {

/// Memory that the next vector of rows will read. Loading only waits for memory, and the later
/// steps only compute, so those ask for it bit by bit, and the two overlap.
class read_ahead {
 public:
  /// Two passes over a vector take a turn for each slice of this many rows.
  static constexpr int slice = 64;
  static constexpr int turns = 2 * vector_rows / slice;

  void clear() { count_ = turn_ = 0; }
  void add(std::uintptr_t begin, std::size_t bytes) {
    if (count_ == streams_.size()) return;
    const std::size_t lines = (bytes + cache_line - 1) / cache_line;
    streams_[count_++] = {begin, (lines + turns - 1) / turns};
  }

  [[gnu::always_inline]] void advance(std::size_t wanted = 1) {
    const std::size_t taken = std::min(wanted, turns - turn_);
    turn_ += taken;
    for (std::size_t k = 0; k < count_; ++k) {
      auto [next, lines] = streams_[k];
      for (lines *= taken; lines > 0; --lines, next += cache_line) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the array.
        __builtin_prefetch(reinterpret_cast<const void*>(next), 0, 2);
      }
      streams_[k].next = next;
    }
  }

 private:
  struct stream {
    std::uintptr_t next;
    std::size_t lines_per_turn;
  };

  std::array<stream, 16> streams_;
  std::size_t count_ = 0;
  std::size_t turn_ = 0;
};

}  // namespace sheaf::detail
