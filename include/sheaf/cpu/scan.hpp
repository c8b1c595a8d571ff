#pragma once

#include <sheaf/cpu/for_each.hpp>
#include <sheaf/cpu/scan_tile.hpp>
#include <sheaf/cpu/schedule.hpp>

namespace sheaf::detail {

/// The prefix before each tile: the subtrees of earlier tiles, joined from left to right.
template <class R>
class tile_prefixes {
  using value = value_t<R>;

 public:
  tile_prefixes(const R& r, std::int64_t tiles, const value* old)
      : reducer_(r),
        old_(old),
        entries_(value_scratch<R, 1024>(r, std::int64_t{2} * binary_counter::capacity(tiles))) {}

  /// Null while nothing has come before.
  const value* current() const { return before(counter_.height()); }

  void push(const value& total) {
    subtree(counter_.height()) = total;
    const int top = counter_.push(1, [this](int left) {
      detail::join(reducer_, subtree(left), std::move(subtree(left + 1)));
    });
    const value* earlier = before(top);
    entries_[(2 * top) + 1] =
        earlier != nullptr ? joined(reducer_, *earlier, std::as_const(subtree(top))) : subtree(top);
  }

 private:
  value& subtree(int entry) const { return entries_[2 * entry]; }
  const value* before(int entry) const { return entry > 0 ? &entries_[(2 * entry) - 1] : old_; }

  const R& reducer_;
  const value* old_;
  binary_counter counter_;
  /// Each subtree, and the prefix that ends with it.
  value_scratch_t<R, 1024> entries_;
};

/// One scan, in one pass over memory. A thread totals a block of tiles, takes its turn to learn
/// their prefixes, and writes them out while the block is still in its cache.
template <scan_kind Kind, class Space, class R, class Body, class Out>
class cpu_scan {
  using value = value_t<R>;

 public:
  /// With its output, a block fits the second-level cache.
  static constexpr int block_tiles = 16;

  cpu_scan(const cpu& on, const Space& space, const R& r, const Body& body, Out* out,
           const value* old)
      : on_(on),
        space_(space),
        reducer_(r),
        body_(body),
        out_(out),
        tile_size_(scan_tile<R>::size_for(r)),
        tiles_(ceil_div(space.size(), tile_size_)),
        prefixes_(r, tiles_, old),
        total_(old != nullptr ? *old : detail::identity(r)) {}

  /// Returns the total.
  value run() {
    schedule plan(on_.threads(), history_of<cpu_scan>, tiles_, {.ordered_units = block_tiles});
    if (!plan.run_alone([this](std::int64_t begin, std::int64_t end) { scan_alone(begin, end); })) {
      plan.run_blocks([&](std::int64_t block, std::int64_t begin, std::int64_t end) {
        scan_block(plan, block, begin, static_cast<int>(end - begin));
      });
    }
    return std::move(total_);
  }

 private:
  int items_in(std::int64_t tile) const {
    return static_cast<int>(lesser<std::int64_t>(tile_size_, space_.size() - (tile * tile_size_)));
  }

  /// A body runs once, so its items wait in a buffer for the second sweep.
  auto buffer_for(int tiles) const {
    return value_scratch<R, buffer_bytes>(reducer_, is_array_body<Body> ? 0 : tiles * tile_size_);
  }

  auto stored(std::int64_t tile, const value* buffer) const {
    const std::int64_t first = tile * tile_size_;
    if constexpr (is_array_body<Body>) {
      return stored_items{body_.data + first, labels{first, 1}};
    } else {
      return stored_items{buffer, labels{first, 1}};
    }
  }

  void load(scan_tile<R>& work, std::int64_t tile, value* buffer) const {
    if constexpr (!is_array_body<Body>) {
      const std::int64_t first = tile * tile_size_;
      evaluate(on_.instructions(), space_, reducer_, body_, first, first + items_in(tile), buffer);
    }
    work.sweep_up(stored(tile, buffer), items_in(tile));
  }

  void write(scan_tile<R>& work, std::int64_t tile, const value* buffer, const value* before,
             value& after) {
    work.template sweep_down<Kind>(stored(tile, buffer), items_in(tile), before, after,
                                   out_ + (tile * tile_size_));
    if (tile == tiles_ - 1) total_ = after;
  }

  /// Swaps the totals in `edges[1...]` for the prefixes that end with those tiles, and sets
  /// `edges[0]` to the one before. Returns false if there is none before.
  bool exchange(value* edges, std::int64_t first, int tiles) {
    const value* before = prefixes_.current();
    if (before != nullptr) edges[0] = *before;
    for (int t = 0; t < tiles && items_in(first + t) == tile_size_; ++t) {
      prefixes_.push(edges[t + 1]);
      edges[t + 1] = *prefixes_.current();
    }
    return before != nullptr;
  }

  void scan_alone(std::int64_t begin, std::int64_t end) {
    scan_tile<R> work(reducer_, on_.instructions(), tile_size_);
    const auto buffer = buffer_for(1);
    const auto edges = value_scratch<R, 1024>(reducer_, 2);
    for (std::int64_t tile = begin; tile < end; ++tile) {
      load(work, tile, buffer.data());
      if (items_in(tile) == tile_size_) edges[1] = work.total();
      const bool preceded = exchange(edges.data(), tile, 1);
      write(work, tile, buffer.data(), preceded ? edges.data() : nullptr, edges[1]);
    }
  }

  void scan_block(schedule& plan, std::int64_t block, std::int64_t first, int tiles) {
    scan_tile<R> work(reducer_, on_.instructions(), tile_size_);
    const auto buffer = buffer_for(block_tiles);
    const auto edges = value_scratch<R, 1024>(reducer_, block_tiles + 1);
    const auto slice = [&](int t) {
      return buffer.data() + (is_array_body<Body> ? 0 : t * tile_size_);
    };
    for (int t = 0; t < tiles; ++t) {
      load(work, first + t, slice(t));
      if (items_in(first + t) == tile_size_) edges[t + 1] = work.total();
    }
    bool preceded = false;
    if (!plan.take_turn(block, [&] { preceded = exchange(edges.data(), first, tiles); })) return;
    for (int t = 0; t < tiles; ++t) {
      work.sweep_up(stored(first + t, slice(t)), items_in(first + t));
      write(work, first + t, slice(t), preceded || t > 0 ? &edges[t] : nullptr, edges[t + 1]);
    }
  }

  const cpu& on_;
  const Space& space_;
  const R& reducer_;
  const Body& body_;
  Out* out_;
  int tile_size_;
  std::int64_t tiles_;
  tile_prefixes<R> prefixes_;
  value total_;
};

template <scan_kind Kind, class Space, class R, class Body, class Out>
value_t<R> run_scan(const cpu& on, const Space& space, const R& r, const Body& body, Out* out,
                    const value_t<R>* old) {
  if constexpr (!is_array_body<Body>) {
    // Too few tiles to share, but the items may be slow: share those out first, on their own.
    if (space.size() <= std::int64_t{4} * on.threads() * scan_tile<R>::size_for(r)) {
      const auto values = value_scratch<R, buffer_bytes>(r, space.size());
      share_out(on, space.size(), [&](std::int64_t begin, std::int64_t end) {
        evaluate(on.instructions(), space, r, body, begin, end, values.data() + begin);
      });
      return run_scan<Kind>(on, range<>(space.size()), r, array_body<value_t<R>>{values.data()},
                            out, old);
    }
  }
  return cpu_scan<Kind, Space, R, Body, Out>(on, space, r, body, out, old).run();
}

}  // namespace sheaf::detail
