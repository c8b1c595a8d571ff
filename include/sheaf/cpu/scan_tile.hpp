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
  /// The items per tile: a power of two.
  static int size_for(const R& r) {
    const auto fitting = static_cast<std::int64_t>(buffer_bytes / accumulator_bytes(r));
    return static_cast<int>(floor_pow2(greater<std::int64_t>(fitting, 16)));
  }

  scan_tile(const R& r, isa set, int size)
      : reducer_(r), set_(set), size_(size), pyramid_(value_scratch<R, buffer_bytes>(r, size)) {}

  /// Builds the pyramid over the tile's first `count` items.
  template <class Items>
  void sweep_up(const Items& items, int count) {
    dispatch<reducer_code<R>>(set_, [&]() SHEAF_ALWAYS_INLINE {
      const R& r = reducer_;
      const Items from = items;
      value* level = pyramid_.data();
      join_pairs([&](int j) SHEAF_ALWAYS_INLINE { return value_at(r, from, j); }, level, count / 2);
      for (int width = size_ / 2, nodes = count / 2; nodes > 1; width /= 2, nodes /= 2) {
        join_pairs([level](int j) SHEAF_ALWAYS_INLINE -> const value& { return level[j]; },
                   level + width, nodes / 2);
        level += width;
      }
    });
  }

  /// After `sweep_up` over a full tile, the subtree of all its items.
  const value& total() const { return pyramid_[size_ - 2]; }

  /// After `sweep_up`, writes the prefixes. `before` is the prefix of all earlier tiles, or null if
  /// nothing comes before. `after` is the prefix that includes this tile: given if the tile is
  /// full, and else written.
  template <scan_kind Kind, class Items, class Out>
  void sweep_down(const Items& items, int count, const value* before, value& after, Out* out) {
    dispatch<reducer_code<R>>(set_, [&]() SHEAF_ALWAYS_INLINE {
      const R& r = reducer_;
      const Items from = items;
      value* prefixes = pyramid_.data();
      spread(lesser(count, size_ - 1), before);

      // Read before `out`, which may be the input, overwrites them.
      const value first = value_at(r, from, 0);
      const int pairs = count / 2;
      if (count == size_) {
        prefixes[pairs] = after;
      } else if (count % 2 == 0) {
        after = prefixes[pairs];
      } else if (count == 1 && before == nullptr) {
        after = first;
      } else {
        after = joined(r, prefixes[pairs], value_at(r, from, count - 1));
      }

      constexpr int odd = Kind == scan_kind::inclusive ? 0 : 1;
      SHEAF_INDEPENDENT
      for (int j = 0; j < pairs; ++j) {
        value through = joined(r, prefixes[j], value_at(r, from, 2 * j));
        out[(2 * j) + odd] = finish_as<Out>(r, std::move(through));
        out[(2 * j) + 1 - odd] = finish_as<Out>(r, prefixes[j + 1 - odd]);
      }
      if (count % 2 != 0) out[count - 1] = finish_as<Out>(r, odd == 0 ? after : prefixes[pairs]);
      if (before == nullptr && pairs > 0) out[odd] = finish_as<Out>(r, first);
    });
  }

 private:
  template <class Read>
  SHEAF_INLINE void join_pairs(const Read& read, value* out, int pairs) const {
    const R& r = reducer_;
    SHEAF_INDEPENDENT
    for (int j = 0; j < pairs; ++j) out[j] = joined(r, read(2 * j), read((2 * j) + 1));
  }

  /// Replaces each node by the prefix before it, from the top down, as far as item `last`.
  SHEAF_INLINE void spread(int last, const value* before) {
    const R& r = reducer_;
    const int top = greater(1, static_cast<int>(std::bit_width(static_cast<unsigned>(last))));
    const auto level_at = [this](int height) SHEAF_ALWAYS_INLINE {
      return pyramid_.data() + (size_ - ((2 * size_) >> height));
    };
    *level_at(top) = before != nullptr ? *before : detail::identity(r);
    for (int height = top - 1; height >= 1; --height) {
      value* level = level_at(height);
      const value* above = level_at(height + 1);
      const int nodes = (last >> height) + 1;
      value first = level[0];
      SHEAF_INDEPENDENT
      for (int j = 0; j < nodes / 2; ++j) {
        level[(2 * j) + 1] = joined(r, above[j], level[2 * j]);
        level[2 * j] = above[j];
      }
      if (nodes % 2 != 0) level[nodes - 1] = above[nodes / 2];
      // The identity only held a place: an absent prefix is skipped, not joined.
      if (before == nullptr) level[1] = std::move(first);
    }
  }

  const R& reducer_;
  isa set_;
  int size_;
  /// The totals of pairs of items, then of pairs of those, and so on.
  value_scratch_t<R, buffer_bytes> pyramid_;
};

}  // namespace sheaf::detail
