// The tree over leaves in device memory, joined in place by blocks of any size. It serves what
// doesn't fit registers: large values, groups, and lanes that are many or mixed.
#pragma once

#include <sheaf/device/queue.hpp>
#include <sheaf/reduce/lanes.hpp>
#include <sheaf/simt/group/maybe.hpp>
#include <sheaf/simt/kernels/arrival.hpp>
#include <sheaf/simt/kernels/cells.hpp>

namespace sheaf::detail {

/// Leaves, each of `width` cells, of which `pick` takes one reducer's part.
template <class Cell, class Pick>
struct leaf_view {
  SHEAF_INLINE auto& operator()(std::int64_t leaf, std::int64_t j) const {
    return pick(cells[(leaf * width) + j]);
  }
  Cell* cells;
  std::int64_t width;
  Pick pick;
};

/// Runs the tree's rounds from `gap` on over `count` leaves, which leaves one row of `Lanes`.
template <int Lanes, class R, class Leaves>
SHEAF_INLINE void join_stored(const thread& t, const R& r, const Leaves& leaves, std::int64_t count,
                              std::int64_t gap) {
  constexpr int radix = large<R> ? 2 : tuning::loads_in_flight(sizeof(value_t<R>));
  for (; gap < count; gap *= radix) {
    const std::int64_t tasks = ceil_div(count, gap * radix) * Lanes * leaves.width;
    for (std::int64_t task = t.rank; task < tasks; task += t.size) {
      const std::int64_t j = task % leaves.width;
      const std::int64_t column = task / leaves.width;
      const std::int64_t leaf = (column / Lanes * gap * radix) + (column % Lanes);
      if (leaf + gap >= count) continue;
      if constexpr (large<R>) {
        detail::join(r, leaves(leaf, j), leaves(leaf + gap, j));
      } else {
        const skipping<R> skip{r};
        const auto loaded = make_array<radix>([&](int k) {
          const bool present = leaf + (k * gap) < count;
          return maybe<value_t<R>>{leaves(present ? leaf + (k * gap) : leaf, j), present};
        });
        leaves(leaf, j) = pairwise<radix>(skip, [&](int k) { return loaded.data()[k]; }).value;
      }
    }
    t.barrier();
  }
}

/// Calls `visit(lanes, reducer, pick)` for each part that has lanes of its own.
template <class R, class Pick, class Visit>
SHEAF_INLINE void for_each_part(const R& r, const Pick& pick, const Visit& visit);

template <std::size_t K, class Pick>
struct pick_part {
  template <class Cell>
  SHEAF_INLINE auto& operator()(Cell& cell) const {
    return std::get<K>(outer(cell));
  }
  Pick outer;
};

struct pick_all {
  template <class Cell>
  SHEAF_INLINE Cell& operator()(Cell& cell) const {
    return cell;
  }
};

template <class R, class Pick, class Visit, std::size_t... K>
SHEAF_INLINE void for_each_part(const R& r, const Pick& pick, const Visit& visit,
                                std::index_sequence<K...>) {
  (for_each_part(std::get<K>(r.parts), pick_part<K, Pick>{pick}, visit), ...);
}

template <class R, class Pick, class Visit>
SHEAF_INLINE void for_each_part(const R& r, const Pick& pick, const Visit& visit) {
  if constexpr (mixed_lanes<R>) {
    for_each_part(r, pick, visit, std::make_index_sequence<std::tuple_size_v<value_t<R>>>{});
  } else {
    visit(std::integral_constant<int, common_lanes<R>>{}, cell_reducer(r), pick);
  }
}

template <class R, class Destination>
class stored_tree {
  using cell = cell_t<R>;
  /// The children of a node. Large ones are work enough for a block when they are few.
  static constexpr std::int64_t fan = large<R> ? 8 : 64;
  static constexpr std::int64_t lowest_node =
      large<R> ? fan * common_lanes<R> : fan * greater(common_lanes<R>, warp_size);

 public:
  /// It takes all of the call's scratch, with `spare` more leaves and counters for the kernel.
  stored_tree(queue_call& call, const R& r, std::int64_t items, std::int64_t leaves,
              const Destination& to, std::int64_t spare_leaves = 0, std::int64_t spare_counters = 0)
      : reducer_(r),
        to_(to),
        items_(items),
        leaves_(leaves),
        cells_(call.scratch<cell>(leaves + spare_leaves, cells_of(r))),
        spare_counters_(
            call.counters(spare_counters + 1 + lowest_nodes() + nodes_above(lowest_nodes(), fan))),
        counters_(spare_counters_ + spare_counters) {}

  SHEAF_INLINE const R& reducer() const { return reducer_; }
  SHEAF_INLINE std::int64_t leaves() const { return leaves_; }
  /// The spare leaves follow the tree's own.
  SHEAF_INLINE cell* leaf(std::int64_t index) const {
    return cells_ + (index * cells_of(reducer_));
  }
  SHEAF_INLINE std::uint64_t* spare_counters() const { return spare_counters_; }

  /// For a whole block, once its threads have written leaves. It joins all that they complete.
  SHEAF_INLINE void add(const thread& t, written_child own) const {
    for_completed_nodes(t, counters_, own, leaves_, lowest_node,
                        [&](std::int64_t node) { climb(t, node); });
  }

 private:
  SHEAF_INLINE std::int64_t lowest_nodes() const { return ceil_div(leaves_, lowest_node); }

  SHEAF_INLINE void climb(const thread& t, std::int64_t node) const {
    std::int64_t nodes = lowest_nodes();
    std::uint64_t* counters = counters_ + nodes;
    for (std::int64_t span = lowest_node;; span *= fan) {
      const std::int64_t first = node * span;
      for_each_part(reducer_, pick_all{}, [&](auto lanes, const auto& part, auto pick) {
        join_stored<decltype(lanes)::value>(t, part, view(first, pick),
                                            lesser(span, leaves_ - first),
                                            span == lowest_node ? lanes() : span / fan);
      });
      if (nodes == 1) return conclude(t);
      if (!completes_node(t, counters, node, nodes, fan)) return;
      node /= fan;
      nodes = ceil_div(nodes, fan);
      counters += nodes;
    }
  }

  SHEAF_INLINE void conclude(const thread& t) const {
    if constexpr (is_destination<Destination>) {
      for_each_part(reducer_, pick_all{}, [&](auto lanes, const auto& part, auto pick) {
        join_stored<1>(t, part, view(0, pick), lesser<std::int64_t>(leaves_, lanes()), 1);
      });
      deliver_cells(t, reducer_, items_, to_,
                    [this](std::int64_t j) -> cell& { return cells_[j]; });
    } else {
      const std::int64_t count = common_lanes<R> * cells_of(reducer_);
      for (std::int64_t j = t.rank; j < count; j += t.size) to_.cells[j] = cells_[j];
    }
  }

  template <class Pick>
  SHEAF_INLINE leaf_view<cell, Pick> view(std::int64_t first, Pick pick) const {
    return {leaf(first), cells_of(reducer_), pick};
  }

  R reducer_;
  Destination to_;
  std::int64_t items_;
  std::int64_t leaves_;
  cell* cells_;
  std::uint64_t* spare_counters_;
  std::uint64_t* counters_;
};

}  // namespace sheaf::detail
