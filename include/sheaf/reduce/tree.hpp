// The one tree that every reduction evaluates, cut so that any worker can take any part.
//
// Joining neighbours round by round, with an odd last one carried, is the same as a perfect binary
// tree whose leaves past the end are absent. So each aligned power-of-two stretch of leaves is a
// subtree, whatever the total. A thread, a GPU block or a rank evaluates the subtrees that cover
// its slice, and whoever holds them all pushes them, in order, onto a binary counter.
#pragma once

#include <sheaf/reduce/reducer.hpp>

#include <cstddef>
#include <cstdint>

namespace sheaf::detail {

// The functions of <bit> compile for a GPU, but give wrong results there.
SHEAF_INLINE constexpr int binary_digits(std::int64_t n) {
  return n == 0 ? 0 : 64 - __builtin_clzll(static_cast<std::uint64_t>(n));
}
SHEAF_INLINE constexpr std::int64_t floor_pow2(std::int64_t n) {
  return n == 0 ? 0 : std::int64_t{1} << (binary_digits(n) - 1);
}
SHEAF_INLINE constexpr std::int64_t ceil_pow2(std::int64_t n) {
  return n <= 1 ? 1 : std::int64_t{1} << binary_digits(n - 1);
}
SHEAF_INLINE constexpr std::int64_t ceil_div(std::int64_t n, std::int64_t by) {
  return (n / by) + (n % by != 0 ? 1 : 0);
}
template <class T>
SHEAF_INLINE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}
template <class T>
SHEAF_INLINE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

/// The leaf count of the largest subtree that starts at `begin` and ends by `end`. Stepping by it
/// covers any slice with at most two subtrees of each size.
SHEAF_INLINE constexpr std::int64_t subtree_at(std::int64_t begin, std::int64_t end) {
  const std::int64_t fitting = floor_pow2(end - begin);
  return begin == 0 ? fitting : lesser(fitting, begin & -begin);
}

/// The perfect tree over the values `leaf(first)` to `leaf(first + Count - 1)`, unrolled.
template <int Count, class R, class Leaf>
SHEAF_INLINE value_t<R> pairwise(const R& r, const Leaf& leaf, int first = 0) {
  if constexpr (Count == 1) {
    return leaf(first);
  } else {
    value_t<R> left = pairwise<Count / 2>(r, leaf, first);
    detail::join(r, left, pairwise<Count / 2>(r, leaf, first + (Count / 2)));
    return left;
  }
}

/// The shape of a stack of finished subtrees: one for each binary digit of the leaves so far,
/// largest first. The result is those subtrees joined from right to left.
class binary_counter {
 public:
  /// The most entries that a stack over `leaves` leaves needs.
  SHEAF_INLINE static constexpr int capacity(std::int64_t leaves) {
    return binary_digits(leaves) + 1;
  }

  SHEAF_INLINE std::int64_t leaves() const { return static_cast<std::int64_t>(leaves_); }
  SHEAF_INLINE int height() const { return height_; }

  /// Counts the next subtree, of `size` leaves, and calls `join_left(entry)` for each stack entry
  /// that it absorbs, nearest first. Returns the entry in which to store it. The last subtree may
  /// have absent leaves.
  template <class JoinLeft>
  SHEAF_INLINE int push(std::int64_t size, JoinLeft join_left) {
    for (auto digit = static_cast<std::uint64_t>(size); (leaves_ & digit) != 0; digit *= 2) {
      join_left(--height_);
    }
    leaves_ += static_cast<std::uint64_t>(size);
    return height_++;
  }

 private:
  std::uint64_t leaves_ = 0;
  int height_ = 0;
};

inline constexpr std::int64_t usual_run = 8192;

/// How many consecutive items a large accumulator folds in place. Part of the published order:
/// a join of `bytes` bytes stays cheap beside a run, and even few items make 8 runs or more to
/// share.
SHEAF_INLINE constexpr std::int64_t run_length(std::int64_t items, std::size_t bytes) {
  const std::int64_t longest = ceil_pow2(greater(usual_run, static_cast<std::int64_t>(bytes)));
  return lesser(longest, ceil_pow2(ceil_div(items, 16)));
}

/// Lanes laid end to end, each padded with absent leaves to a power of two. The tree over these
/// leaves is the tree over lanes, but needs one stack and not one per lane.
class lane_major {
 public:
  SHEAF_INLINE lane_major(std::int64_t items, int lanes)
      : lanes_(lanes),
        used_(lesser<std::int64_t>(items, lanes)),
        levels_(binary_digits(ceil_pow2(ceil_div(items, lanes)) - 1)) {}

  SHEAF_INLINE std::int64_t leaves() const { return used_ << levels_; }
  SHEAF_INLINE std::int64_t leaves_per_lane() const { return std::int64_t{1} << levels_; }

  /// The item at a leaf, which is absent if that is past the last item.
  SHEAF_INLINE std::int64_t item(std::int64_t leaf) const {
    const std::int64_t lane = leaf >> levels_;
    return ((leaf - (lane << levels_)) * lanes_) + lane;
  }

 private:
  std::int64_t lanes_;
  std::int64_t used_;
  int levels_;
};

}  // namespace sheaf::detail
