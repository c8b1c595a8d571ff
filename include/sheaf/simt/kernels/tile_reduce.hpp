// The reduction of small values, in one launch. Each block folds a tile to a row. The last block
// of a node to finish folds the node's rows in the same way, and so on up to the root.
#pragma once

#include <sheaf/device/queue.hpp>
#include <sheaf/reduce/destination.hpp>
#include <sheaf/simt/kernels/arrival.hpp>
#include <sheaf/simt/kernels/cells.hpp>
#include <sheaf/simt/kernels/tile_fold.hpp>

namespace sheaf::detail {

template <class R>
concept reduces_in_tiles = !large<R> && !mixed_lanes<R> && common_lanes<R> <= tuning::block_threads;

template <class R, class Source, class Destination>
class tile_reduce_kernel {
  using value = value_t<R>;
  using item_fold = tile_fold<R, Source>;
  using row_fold = tile_fold<R, array_source<value>>;
  static constexpr int lanes = common_lanes<R>;
  static constexpr std::int64_t fan = row_fold::pass_items / lanes;

 public:
  static constexpr int most_threads = tuning::block_threads;

  tile_reduce_kernel(queue_call& call, const R& r, const Source& source, const Destination& to)
      : reducer_(r),
        source_(source),
        to_(to),
        passes_(passes_for(source.size())),
        tiles_(greater<std::int64_t>(1, ceil_div(source.size(), passes_ * item_fold::pass_items))) {
    if (tiles_ == 1) return;
    const std::int64_t nodes = nodes_above(tiles_, fan);
    rows_ = call.scratch<value>(nodes * fan * lanes);
    counters_ = call.counters(nodes);
  }

  launch_shape shape() const { return {tiles_, most_threads}; }

  SHEAF_INLINE void operator()(const thread& t) const {
    std::int64_t tile = t.block;
    std::int64_t tiles = tiles_;
    value* rows = rows_;
    std::uint64_t* counters = counters_;
    // Only the last tile can have fewer values than lanes.
    std::int64_t in_last = source_.size() - ((tiles - 1) * passes_ * item_fold::pass_items);

    send_on(t, item_fold(t, reducer_, source_, tile, passes_), rows, tile, tiles);
    while (tiles > 1 && completes_node(t, counters, tile, tiles, fan)) {
      const array_source<value> below{rows,
                                      ((tiles - 1) * lanes) + lesser<std::int64_t>(in_last, lanes)};
      tile /= fan;
      tiles = ceil_div(tiles, fan);
      rows += tiles * fan * lanes;
      counters += tiles;
      in_last = below.count - ((tiles - 1) * row_fold::pass_items);
      send_on(t, row_fold(t, reducer_, below, tile, 1), rows, tile, tiles);
    }
  }

 private:
  static int passes_for(std::int64_t items) {
    const std::int64_t affordable = items / (item_fold::pass_items * tuning::plenty_of_blocks);
    return static_cast<int>(greater<std::int64_t>(
        1, lesser<std::int64_t>(floor_pow2(affordable), item_fold::most_passes)));
  }

  template <class Fold>
  SHEAF_INLINE void send_on(const thread& t, const Fold& fold, value* rows, std::int64_t tile,
                            std::int64_t tiles) const {
    if (tiles > 1) return fold.store_row(rows + (tile * lanes));
    if constexpr (is_destination<Destination>) {
      const value total = fold.join_lanes();
      if (t.rank == 0) deliver(reducer_, total, source_.size(), to_);
    } else {
      fold.store_row(to_.cells);
    }
  }

  R reducer_;
  Source source_;
  Destination to_;
  int passes_;
  std::int64_t tiles_;
  value* rows_ = nullptr;
  std::uint64_t* counters_ = nullptr;
};

}  // namespace sheaf::detail
