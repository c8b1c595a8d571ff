// One block's part of a reduction of small values: a tile of items becomes one row of lanes.
//
// The tree joins rows before lanes. So a team of threads spans a row, and each thread runs down
// its own lanes of consecutive rows in registers, with no exchange until the tile ends.
#pragma once

#include <sheaf/simt/group/reduce.hpp>
#include <sheaf/simt/kernels/sources.hpp>

namespace sheaf::detail {

/// `pairwise`, where a subtree is absent unless `present` says that its first leaf is there.
template <int Count, class R, class Leaf, class Present>
SHEAF_INLINE value_t<R> pairwise_present(const R& r, const Leaf& leaf, const Present& present,
                                         int first = 0) {
  if constexpr (Count == 1) {
    return leaf(first);
  } else {
    value_t<R> left = pairwise_present<Count / 2>(r, leaf, present, first);
    const value_t<R> right = pairwise_present<Count / 2>(r, leaf, present, first + (Count / 2));
    if (present(first + (Count / 2))) detail::join(r, left, right);
    return left;
  }
}

/// Offsets count from the tile's first item. They tell what is absent, where flags would double
/// the registers.
template <class R, class Source>
class tile_fold {
  using value = value_t<R>;
  static constexpr int threads = tuning::block_threads;
  static constexpr int lanes = common_lanes<R>;
  /// Items per load.
  static constexpr int vector =
      lesser(Source::widest,
             static_cast<int>(floor_pow2(greater<int>(1, tuning::subtree_bytes / sizeof(value)))));
  static constexpr int loads = tuning::loads_in_flight(sizeof(value));
  static constexpr int levels = tuning::pass_levels(sizeof(value));
  /// Lanes per thread, and threads per team.
  static constexpr int width = lesser(vector, lanes);
  static constexpr int team = lanes / width;
  /// Items from one load of a thread to its next. Where order is free, a block reads densely.
  static constexpr int stride = order_independent<R> ? threads * vector : team * vector;

  using piece = std::array<value, width>;

 public:
  static constexpr int most_passes = 1 << levels;
  static constexpr std::int64_t pass_items = std::int64_t{threads} * loads * vector;

  SHEAF_INLINE tile_fold(const thread& t, const R& r, const Source& source, std::int64_t tile,
                         int passes)
      : t_(t),
        reducer_(r),
        first_(tile * passes * pass_items),
        count_(static_cast<int>(lesser(source.size() - first_, passes * pass_items))),
        own_(fold_rows(source, passes)) {
    run_rounds<threads>(t, own_, team, threads, [&](const piece& other, int later) {
      own_ = joined_pieces(own_, other, offset_of(later, passes));
    });
  }

  /// Writes the lanes that have items.
  SHEAF_INLINE void store_row(value* row) const {
    SHEAF_UNROLL
    for (int w = 0; w < width; ++w) {
      const int lane = (t_.rank * width) + w;
      if (t_.rank < team && present(lane)) row[lane] = own_.data()[w];
    }
  }

  /// The tree across the lanes, in thread 0.
  SHEAF_INLINE value join_lanes() const {
    value total = pairwise_present<width>(
        reducer_, [this](int w) { return own_.data()[w]; },
        [this](int w) { return present((t_.rank * width) + w); });
    run_rounds<threads>(t_, total, 1, team, [&](const value& other, int later) {
      if (present(later * width)) detail::join(reducer_, total, other);
    });
    return total;
  }

 private:
  /// Absent items are loaded as the identity, which does no harm where order is free.
  SHEAF_INLINE bool present(int offset) const { return order_independent<R> || offset < count_; }

  SHEAF_INLINE static int offset_of(int rank, int passes) {
    constexpr unsigned across = stride / vector;
    const auto at = static_cast<unsigned>(rank);
    return (static_cast<int>(at / across) * passes * loads * stride) +
           (static_cast<int>(at % across) * vector);
  }

  SHEAF_INLINE piece joined_pieces(piece earlier, const piece& later, int later_offset) const {
    SHEAF_UNROLL
    for (int w = 0; w < width; ++w) {
      if (present(later_offset + w)) detail::join(reducer_, earlier.data()[w], later.data()[w]);
    }
    return earlier;
  }

  SHEAF_INLINE piece fold_rows(const Source& source, int passes) const {
    piece subtree = make_array<width>([this](int) { return detail::identity(reducer_); });
    auto stack = make_array<levels>([&](int) { return subtree; });
    int offset = offset_of(t_.rank, passes);
    SHEAF_NO_UNROLL
    for (int pass = 0; pass < passes; ++pass, offset += loads * stride) {
      const bool whole = offset + ((loads - 1) * stride) + vector <= count_;
      subtree =
          whole && source.aligned() ? whole_pass(source, offset) : ragged_pass(source, offset);
      // A binary counter, with constant indices.
      bool carries = true;
      SHEAF_UNROLL
      for (int level = 0; level < levels; ++level) {
        const bool occupied = ((pass >> level) & 1) != 0;
        const int subtree_offset = offset - (((1 << level) - 1) * loads * stride);
        piece& entry = stack.data()[level];
        if (carries && occupied) subtree = joined_pieces(entry, subtree, subtree_offset);
        if (carries && !occupied) entry = subtree;
        carries = carries && occupied;
      }
    }
    return subtree;
  }

  /// The tree over each lane of what a thread has loaded. `there` takes an offset in the pass.
  template <class Loaded, class There>
  SHEAF_INLINE piece join_loaded(const Loaded& loaded, const There& there) const {
    return make_array<width>([&](int w) {
      const auto load_of = [w](int row) { return ((row * width) + w) / vector; };
      const auto item_of = [w](int row) { return ((row * width) + w) % vector; };
      return pairwise_present<loads * vector / width>(
          reducer_, [&](int row) { return loaded.data()[load_of(row)].data()[item_of(row)]; },
          [&](int row) { return there((load_of(row) * stride) + item_of(row)); });
    });
  }

  SHEAF_INLINE piece whole_pass(const Source& source, int offset) const {
    const std::int64_t first = first_ + offset;
    const auto loaded = make_array<loads>(
        [&](int k) { return source.template values<vector>(reducer_, first + (k * stride)); });
    return join_loaded(loaded, [](int) { return true; });
  }

  SHEAF_INLINE piece ragged_pass(const Source& source, int offset) const {
    const std::int64_t first = first_ + offset;
    const int left = count_ - offset;
    const auto loaded = make_array<loads>([&](int k) {
      return make_array<vector>([&](int v) {
        const int at = (k * stride) + v;
        return at < left ? source.value(reducer_, first + at) : detail::identity(reducer_);
      });
    });
    return join_loaded(loaded, [left](int at) { return order_independent<R> || at < left; });
  }

  const thread& t_;
  const R& reducer_;
  std::int64_t first_;
  int count_;
  piece own_;
};

}  // namespace sheaf::detail
