// The reduction of an nd_range, in one launch. The order is that of the global ids, whatever the
// groups, so a group joins what it can and leaves the rest to a stored tree.
#pragma once

#include <sheaf/simt/kernels/stored_tree.hpp>
#include <sheaf/simt/nd_item.hpp>

namespace sheaf::detail {

template <int Dimensions, class R, class Body, class Destination>
class group_reduce_kernel {
  using item_type = nd_item<Dimensions>;
  static constexpr int lanes = common_lanes<R>;

 public:
  static constexpr int most_threads = most_group_size;

  group_reduce_kernel(queue_call& call, const nd_range<Dimensions>& space, const R& r,
                      const Body& body, const Destination& to)
      : space_(space),
        body_(body),
        joins_rows_(is_subtree(space)),
        run_(large<R> ? run_length(space.size(), accumulator_bytes(r)) : 1),
        tree_(call, r, space.size(), leaves(), to, large<R> ? space.size() : 0,
              large<R> ? leaves() : 0) {}

  SHEAF_INLINE void operator()(const thread& t) const {
    const item_type item({t, space_});
    const std::int64_t id = item.global_linear_id();
    const int x = item.local_id(Dimensions - 1);
    const written_child own{id, item.local_range(Dimensions - 1) - x, x == 0};
    if constexpr (large<R>) {
      add_large(t, item, own);
    } else {
      add_small(t, item, own);
    }
  }

 private:
  /// Whether each group's items are a subtree of rows.
  static bool is_subtree(const nd_range<Dimensions>& space) {
    const std::int64_t size = space.group_size();
    return !large<R> && !mixed_lanes<R> &&
           (order_independent<R> ||
            (groups_per_slab(space) == 1 && size == floor_pow2(size) && size >= lanes));
  }

  std::int64_t leaves() const {
    return joins_rows_ ? space_.group_count() * lanes : ceil_div(space_.size(), run_);
  }

  SHEAF_INLINE void add_small(const thread& t, const item_type& item, written_child own) const {
    value_t<R> value = value_of(tree_.reducer(), body_, item);
    if (joins_rows_) {
      join_threads(t, tree_.reducer(), value, lanes, most_threads);
      own = {(t.block * lanes) + t.rank, lanes - t.rank, t.rank == 0};
    }
    if (own.onwards > 0) *tree_.leaf(own.index) = value;
    tree_.add(t, own);
  }

  /// The items of a run are at work together, so each has an accumulator, and they are folded
  /// after.
  SHEAF_INLINE void add_large(const thread& t, const item_type& item, written_child own) const {
    using adapter = reduction_body<R, Body, index_list<item_type>>;
    const R& r = tree_.reducer();
    const auto accumulator = [&](std::int64_t id) { return tree_.leaf(tree_.leaves() + id); };
    fold_into_cells(r, accumulator(own.index), [&](value_t<R>& fresh) {
      adapter::accumulate(r, body_, fresh, own.index, item);
    });

    for_completed_nodes(t, tree_.spare_counters(), own, space_.size(), run_, [&](std::int64_t run) {
      const std::int64_t end = lesser((run + 1) * run_, space_.size());
      for (std::int64_t j = t.rank; j < cells_of(r); j += t.size) {
        fold_into_cells(cell_reducer(r), first_cell(tree_.leaf(run) + j), [&](cell_t<R>& total) {
          for (std::int64_t id = run * run_; id < end; ++id) {
            detail::join(cell_reducer(r), total, accumulator(id)[j]);
          }
        });
      }
      tree_.add(t, {run, t.rank == 0 ? 1 : 0, true});
    });
  }

  /// An element may itself be a large array.
  SHEAF_INLINE static auto* first_cell(cell_t<R>* element) {
    return reinterpret_cast<cell_t<cell_reducer_t<R>>*>(element);
  }

  nd_range<Dimensions> space_;
  Body body_;
  bool joins_rows_;
  std::int64_t run_;
  stored_tree<R, Destination> tree_;
};

/// An nd_range without items has no group to deliver the identity.
template <class R, class Destination>
struct empty_reduce_kernel {
  static constexpr int most_threads = warp_size;
  static launch_shape shape() { return {1, most_threads}; }

  SHEAF_INLINE void operator()(const thread& t) const {
    deliver_cells(t, r, 0, to, [this](std::int64_t) { return detail::identity(cell_reducer(r)); });
  }

  R r;
  Destination to;
};

}  // namespace sheaf::detail
