// The fixed order among the threads of one block, whatever their number.
#pragma once

#include <sheaf/index/range.hpp>
#include <sheaf/reduce/lanes.hpp>
#include <sheaf/simt/group/exchange.hpp>
#include <sheaf/simt/group/maybe.hpp>

namespace sheaf::detail {

/// Runs the tree's rounds for gaps from `first_gap` up to `end_gap`, with a leaf in each thread.
/// `join(other, source)` takes the subtree of a later thread. Afterwards, the first `first_gap`
/// threads of each `end_gap` hold subtrees.
template <int MostThreads, class T, class Join>
SHEAF_INLINE void run_rounds(const thread& t, const T& own, int first_gap, int end_gap,
                             const Join& join, source_line at = source_line()) {
  for (int gap = first_gap; gap < end_gap && gap < t.size; gap *= 2) {
    const bool takes = (t.rank & ((2 * gap) - first_gap)) == 0 && t.rank + gap < t.size;
    const int source = takes ? t.rank + gap : t.rank;
    const T other = gap < warp_size ? from_lane(t, t.lanes(), own, source & (warp_size - 1))
                                    : from_thread<MostThreads>(t, own, source, at);
    if (takes) join(other, source);
  }
}

template <class R>
SHEAF_INLINE void join_threads(const thread& t, const R& r, value_t<R>& own, int first_gap,
                               int end_gap, source_line at = source_line()) {
  run_rounds<most_group_size>(
      t, own, first_gap, end_gap,
      [&](const value_t<R>& other, int) { detail::join(r, own, other); }, at);
}

/// Leaves the tree over all threads' values in thread 0.
template <class R>
SHEAF_INLINE void join_block(const thread& t, const R& r, value_t<R>& own, int lanes,
                             source_line at = source_line()) {
  join_threads(t, r, own, lanes, most_group_size, at);
  join_threads(t, r, own, 1, lanes, at);
}

/// The tree over the leaves from 0 to `count`, a power of two, on one thread.
template <class R, class Leaf>
SHEAF_INLINE value_t<R> join_alone(const R& r, std::int64_t count, const Leaf& leaf) {
  constexpr int at_once = 4;
  if (count < at_once) {
    return count == 1 ? leaf(0) : pairwise<2>(r, leaf);
  }
  alignas(value_t<R>) std::array<std::byte, 64 * sizeof(value_t<R>)> room;
  auto* const stack = reinterpret_cast<value_t<R>*>(room.data());
  binary_counter counter;
  for (std::int64_t first = 0; first < count; first += at_once) {
    value_t<R> subtree = pairwise<at_once>(r, [&](int k) { return leaf(first + k); });
    const int top = counter.push(1, [&](int left) { subtree = joined(r, stack[left], subtree); });
    stack[top] = subtree;
  }
  return stack[0];
}

/// The reduction of `item(0)` to `item(count - 1)`, in thread 0. The threads take equal stretches
/// of the lanes laid end to end, and neighbours take neighbouring lanes, so that loads coalesce.
template <class R, class Item>
SHEAF_INLINE value_t<R> reduce_in_block(const thread& t, const R& r, std::int64_t count,
                                        const Item& item, source_line at) {
  if constexpr (order_independent<R>) {
    value_t<R> own = detail::identity(r);
    for (std::int64_t i = t.rank; i < count; i += t.size) detail::join(r, own, item(i));
    join_block(t, r, own, 1, at);
    return own;
  } else {
    constexpr int lanes = common_lanes<R>;
    const skipping<R> skip{r};
    const lane_major order(count, lanes);
    const std::int64_t leaves = lanes * order.leaves_per_lane();
    const auto busy = static_cast<int>(lesser(floor_pow2(t.size), leaves));
    const int columns = lesser(busy, lanes);
    const std::int64_t each = leaves >> (binary_digits(busy) - 1);
    const std::int64_t first =
        (((t.rank % columns) * (busy / columns)) + (t.rank / columns)) * each;

    maybe<value_t<R>> own = skip.identity();
    if (t.rank < busy) {
      own = join_alone(skip, each, [&](std::int64_t leaf) {
        const std::int64_t i = order.item(first + leaf);
        return i < count ? maybe<value_t<R>>{item(i), true} : skip.identity();
      });
    }
    join_block(t, skip, own, columns, at);
    return own.value;
  }
}

}  // namespace sheaf::detail
