// The scan order within one tile, as two sweeps over a pyramid of subtree totals (Brent and Kung).
// Each level is one flat loop, which vectorises for any reducer whose join does.
#pragma once

#include <sheaf/cpu/fold/context.hpp>
#include <sheaf/cpu/items.hpp>
#include <sheaf/reduce/scans.hpp>
#include <sheaf/reduce/scratch.hpp>

namespace sheaf::detail {

template <class R>
class scan_tile {
  using value = value_t<R>;

 public:
  /// `size` is a power of two, at least 4. The lowest level holds the totals of four items: two
  /// would double the pyramid's traffic, and eight the shuffles.
  scan_tile(const R& r, isa set, int size)
      : reducer_(r),
        set_(set),
        quads_(size / 4),
        pyramid_(value_scratch<R, 2 * buffer_bytes>(r, size / 2)) {}

  /// Builds the pyramid over the tile's first `count` items.
  template <class T>
  void sweep_up(const stored_items<T>& items, int count) {
    dispatch<reducer_code<R>>(set_, [&]() SHEAF_ALWAYS_INLINE {
      const R& r = reducer_;
      const int quads = count / 4;
      join_runs<4>([&r, items](int j) SHEAF_ALWAYS_INLINE { return value_at(r, items, j); },
                   level(0), quads);
      for (int height = 1; (quads >> height) > 0; ++height) {
        join_runs<2>([below = level(height - 1)](int j) SHEAF_ALWAYS_INLINE { return below[j]; },
                     level(height), quads >> height);
      }
    });
  }

  /// After `sweep_up` over a full tile, the subtree of all its items.
  const value& total() const { return pyramid_[(2 * quads_) - 2]; }

  /// After `sweep_up`, writes the prefixes to `out`, which may be the input. `before` is the prefix
  /// of all earlier tiles, or null if nothing comes before. `after` is the prefix that includes
  /// this tile: given if the tile is full, and else written.
  template <scan_kind Kind, class T, class Out>
  void sweep_down(const stored_items<T>& items, int count, const value* before, value& after,
                  Out* out) {
    constexpr bool inclusive = Kind == scan_kind::inclusive;
    const int quads = count / 4;
    value* prefixes = level(0);
    dispatch<reducer_code<R>>(
        set_, [&]() SHEAF_ALWAYS_INLINE { spread(lesser(quads, quads_ - 1), before); });
    if (quads == quads_) prefixes[quads] = after;
    if (quads > 0) {
      write_edge<Kind>(items, 4, before, prefixes[1], out);
      // An inclusive scan is the exclusive one, written one place earlier.
      dispatch<reducer_code<R>>(set_, [&]() SHEAF_ALWAYS_INLINE {
        write_quads(items.after(4), quads - 1, prefixes + 1, out + (inclusive ? 3 : 4));
      });
      if (inclusive) out[(4 * quads) - 1] = finish_as<Out>(reducer_, prefixes[quads]);
    }
    if (count % 4 == 0) {
      after = prefixes[quads];
    } else {
      write_edge<Kind>(items.after(4 * quads), count % 4, quads > 0 ? prefixes + quads : before,
                       after, out + (4 * quads));
    }
  }

 private:
  SHEAF_INLINE value* level(int height) const {
    return pyramid_.data() + ((2 * quads_) - ((2 * quads_) >> height));
  }

  template <int Count, class Read>
  SHEAF_INLINE void join_runs(const Read& read, value* out, int runs) const {
    const R& r = reducer_;
    SHEAF_INDEPENDENT
    for (int j = 0; j < runs; ++j) out[j] = pairwise<Count>(r, read, Count * j);
  }

  /// Replaces each node by the prefix before it, from the top down, as far as quad `last`.
  SHEAF_INLINE void spread(int last, const value* before) {
    const R& r = reducer_;
    const int top = binary_digits(last);
    *level(top) = before != nullptr ? *before : detail::identity(r);
    for (int height = top - 1; height >= 0; --height) {
      value* nodes = level(height);
      const value* above = level(height + 1);
      const int count = (last >> height) + 1;
      value first = nodes[0];
      SHEAF_INDEPENDENT
      for (int j = 0; j < count / 2; ++j) {
        nodes[(2 * j) + 1] = joined(r, above[j], nodes[2 * j]);
        nodes[2 * j] = above[j];
      }
      if (count % 2 != 0) nodes[count - 1] = above[count / 2];
      // The identity only held a place: an absent prefix is skipped, not joined.
      if (before == nullptr) nodes[1] = std::move(first);
    }
  }

  template <class Items, class Out>
  SHEAF_INLINE void write_quads(Items items, int quads, const value* prefixes, Out* out) const {
    const R& r = reducer_;
    SHEAF_INDEPENDENT
    for (int j = 0; j < quads; ++j) {
      const value first = value_at(r, items, 4 * j);
      value two = joined(r, prefixes[j], joined(r, first, value_at(r, items, (4 * j) + 1)));
      value three = joined(r, two, value_at(r, items, (4 * j) + 2));
      out[4 * j] = finish_as<Out>(r, prefixes[j]);
      out[(4 * j) + 1] = finish_as<Out>(r, joined(r, prefixes[j], first));
      out[(4 * j) + 2] = finish_as<Out>(r, std::move(two));
      out[(4 * j) + 3] = finish_as<Out>(r, std::move(three));
    }
  }

  /// The first quad, which may have nothing before it, or a short last one, which writes `after`.
  template <scan_kind Kind, class Items, class Out>
  void write_edge(Items items, int count, const value* before, value& after, Out* out) const {
    const R& r = reducer_;
    const auto behind = [&](value subtree) {
      return before != nullptr ? joined(r, *before, subtree) : subtree;
    };
    const value first = value_at(r, items, 0);
    value prefix = before != nullptr ? *before : detail::identity(r);
    for (int k = 0; k < count; ++k) {
      value next = k == 3 ? after : behind(first);
      if (k == 1) next = behind(joined(r, first, value_at(r, items, 1)));
      if (k == 2) next = joined(r, prefix, value_at(r, items, 2));
      out[k] = finish_as<Out>(r, Kind == scan_kind::inclusive ? next : prefix);
      prefix = std::move(next);
    }
    after = std::move(prefix);
  }

  const R& reducer_;
  isa set_;
  int quads_;
  value_scratch_t<R, 2 * buffer_bytes> pyramid_;
};

}  // namespace sheaf::detail
