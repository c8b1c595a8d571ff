// The order of a scan among the threads of one block. A thread's prefix is one subtree for each
// binary digit of its rank, so each thread only has to collect its own.
#pragma once

#include <sheaf/simt/group/exchange.hpp>
#include <sheaf/simt/group/maybe.hpp>

namespace sheaf::detail {

inline constexpr int warp_digits = 5;

/// Gives each lane the largest subtree that ends with its value.
template <class R>
SHEAF_INLINE value_t<R> sweep_warp(const thread& t, const R& r, value_t<R> own) {
  SHEAF_UNROLL
  for (int digit = 0; digit < warp_digits; ++digit) {
    const int gap = 1 << digit;
    const bool takes = ((t.lane() + 1) & ((2 * gap) - 1)) == 0;
    const value_t<R> other = from_lane(t, t.lanes(), own, takes ? t.lane() - gap : t.lane());
    if (takes) own = joined(r, other, own);
  }
  return own;
}

/// Where a sweep leaves the subtree that stands for one binary digit of `count`.
SHEAF_INLINE constexpr int subtree_for(int count, int digit) { return (count & -(1 << digit)) - 1; }

template <class R>
class block_scan {
  using value = value_t<R>;

 public:
  /// Each warp but a last, short one leaves its total in `warp_totals`. A barrier must follow.
  SHEAF_INLINE block_scan(const thread& t, const R& r, const value& own, value* warp_totals)
      : t_(t), reducer_(r), warps_(warp_totals), swept_(sweep_warp(t, r, own)) {
    if (t.lane() == warp_size - 1) warps_[t.warp()] = swept_;
  }

  /// For warp 0 alone, and then a barrier must follow. Returns this lane's subtree of warps.
  SHEAF_INLINE value sweep_warps() const {
    const bool whole = t_.lane() < t_.size / warp_size;
    const value swept =
        sweep_warp(t_, reducer_, whole ? warps_[t_.lane()] : detail::identity(reducer_));
    if (whole) warps_[t_.lane()] = swept;
    return swept;
  }

  /// Joins the subtrees of the block's first `count` threads onto `prefix`. The last of those
  /// threads is in this warp, or ends the one before.
  SHEAF_INLINE maybe<value> extend(maybe<value> prefix, int count) const {
    const skipping<R> skip{reducer_};
    const int warps = count / warp_size;
    SHEAF_UNROLL
    for (int digit = warp_digits; digit >= 0; --digit) {
      if (((warps >> digit) & 1) != 0) skip.join(prefix, {warps_[subtree_for(warps, digit)], true});
    }
    const int lanes = count % warp_size;
    SHEAF_UNROLL
    for (int digit = warp_digits - 1; digit >= 0; --digit) {
      const bool takes = ((lanes >> digit) & 1) != 0;
      const int source = takes ? subtree_for(lanes, digit) : t_.lane();
      skip.join(prefix, {from_lane(t_, t_.lanes(), swept_, source), takes});
    }
    return prefix;
  }

 private:
  const thread& t_;
  const R& reducer_;
  value* warps_;
  value swept_;
};

/// The prefix of the values of the first `count` threads, which is this one's rank or one more.
template <class R>
SHEAF_INLINE value_t<R> prefix_in_block(const thread& t, const R& r, const value_t<R>& own,
                                        int count, source_line at) {
  const block_scan<R> scan(t, r, own, reinterpret_cast<value_t<R>*>(t.exchange));
  t.barrier(at);
  if (t.warp() == 0) scan.sweep_warps();
  t.barrier(at);
  const value_t<R> prefix = scan.extend(skipping<R>{r}.identity(), count).value;
  t.barrier(at);
  return prefix;
}

}  // namespace sheaf::detail
