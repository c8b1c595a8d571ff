// The reduction of a flat space whose values don't reduce in tiles. Each thread makes one leaf of
// a stored tree: a run of items if the accumulator is large, and else one item.
#pragma once

#include <sheaf/simt/kernels/sources.hpp>
#include <sheaf/simt/kernels/stored_tree.hpp>

namespace sheaf::detail {

template <class R, class Source, class Destination>
class leaf_reduce_kernel {
 public:
  static constexpr int most_threads = large<R> ? tuning::run_threads : tuning::block_threads;

  leaf_reduce_kernel(queue_call& call, const R& r, const Source& source, const Destination& to)
      : source_(source),
        run_(run_for(r, source.size())),
        tree_(call, r, source.size(), greater<std::int64_t>(1, ceil_div(source.size(), run_)), to) {
  }

  launch_shape shape() const { return {ceil_div(tree_.leaves(), most_threads), most_threads}; }

  SHEAF_INLINE void operator()(const thread& t) const {
    const std::int64_t leaf = (t.block * most_threads) + t.rank;
    const std::int64_t left = tree_.leaves() - leaf;
    if (left > 0) make_leaf(leaf);
    tree_.add(t, {leaf, lesser<std::int64_t>(left, most_threads - t.rank), t.rank == 0});
  }

 private:
  static std::int64_t run_for(const R& r, std::int64_t items) {
    if constexpr (!large<R>) {
      return 1;
    } else if constexpr (order_independent<R>) {
      // A run must be worth setting up and joining its accumulator.
      const auto bytes = greater<std::int64_t>(1, static_cast<std::int64_t>(accumulator_bytes(r)));
      const std::int64_t affordable = greater<std::int64_t>(1, tuning::accumulators_bytes / bytes);
      return greater(greater<std::int64_t>(16, bytes / 32), ceil_div(items, affordable));
    } else {
      return run_length(items, accumulator_bytes(r));
    }
  }

  SHEAF_INLINE void make_leaf(std::int64_t leaf) const {
    const R& r = tree_.reducer();
    const std::int64_t items = source_.size();
    if constexpr (large<R>) {
      // Where order is free, neighbouring threads read neighbouring items.
      const std::int64_t first = order_independent<R> ? leaf : leaf * run_;
      const std::int64_t end = order_independent<R> ? items : first + lesser(run_, items - first);
      const std::int64_t step = order_independent<R> ? tree_.leaves() : 1;
      fold_into_cells(r, tree_.leaf(leaf), [&](value_t<R>& total) {
        for (std::int64_t i = first; i < end; i += step) source_.accumulate(r, total, i);
      });
    } else {
      *tree_.leaf(leaf) = items > 0 ? source_.value(r, leaf) : detail::identity(r);
    }
  }

  Source source_;
  std::int64_t run_;
  stored_tree<R, Destination> tree_;
};

}  // namespace sheaf::detail
