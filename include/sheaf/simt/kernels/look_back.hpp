// How a tile of a scan learns what comes before it.
//
// Its prefix is one subtree for each binary digit of its number. Totals are published for each
// tile, each 32 tiles, each 1024 and so on, and a warp makes five digits' subtrees from each level.
// No tile waits for another's prefix, only for totals, so no chain runs through the whole scan.
#pragma once

#include <sheaf/device/queue.hpp>
#include <sheaf/simt/atomic.hpp>
#include <sheaf/simt/group/scan.hpp>

namespace sheaf::detail {

template <class R>
class look_back {
  using value = value_t<R>;

 public:
  /// A launch has fewer than 2^31 tiles.
  static constexpr int most_levels = 7;
  static constexpr int most_digits = most_levels * warp_digits;

  look_back(queue_call& call, std::int64_t tiles) : tiles_(tiles) {
    if (tiles == 1) return;
    const std::int64_t entries = first_entry(most_levels);
    totals_ = call.scratch<value>(entries);
    flags_ = call.flags(entries + 1);
  }

  /// For one thread of a block. Tiles go out in the order that blocks start, so none waits for a
  /// block that has no place on the GPU yet.
  SHEAF_INLINE std::int64_t take_tile() const {
    return tiles_ == 1 ? 0 : static_cast<std::int64_t>(atomic(flags_[0]).fetch_add(1));
  }

  /// For each warp, which writes the subtrees of its level's digits. Warp 0 has the tile's total in
  /// its last lane.
  SHEAF_INLINE void collect(const thread& t, const R& r, std::int64_t tile, value total,
                            value* subtrees) const {
    const bool publishes = t.rank == warp_size - 1 && tile + 1 < tiles_;
    if (publishes) publish(0, tile, total);
    for (int level = t.warp(); level < most_levels; ++level) {
      const std::int64_t entry = tile >> (level * warp_digits);
      const auto before = static_cast<int>(entry % warp_size);
      if (before == 0) return;
      // The last of 32 entries also completes one on the next level, in the same sweep.
      const value swept =
          sweep_warp(t, r, t.lane() < before ? await(level, entry - before + t.lane()) : total);
      for (int digit = 0; digit < warp_digits && level == t.warp(); ++digit) {
        if (((before >> digit) & 1) != 0 && t.lane() == subtree_for(before, digit)) {
          subtrees[(level * warp_digits) + digit] = swept;
        }
      }
      if (t.warp() != 0 || before != warp_size - 1) return;
      total = swept;
      if (publishes) publish(level + 1, entry / warp_size, total);
    }
  }

 private:
  SHEAF_INLINE std::int64_t first_entry(int level) const {
    std::int64_t first = 0;
    for (int below = 0; below < level; ++below) first += tiles_ >> (below * warp_digits);
    return first;
  }

  SHEAF_INLINE void publish(int level, std::int64_t entry, const value& total) const {
    const std::int64_t at = first_entry(level) + entry;
    totals_[at] = total;
    ordered_atomic(flags_[at + 1]).store(1);
  }

  SHEAF_INLINE value await(int level, std::int64_t entry) const {
    const std::int64_t at = first_entry(level) + entry;
    while (ordered_atomic(flags_[at + 1]).load() == 0) {
    }
    return totals_[at];
  }

  std::int64_t tiles_;
  value* totals_ = nullptr;
  /// The count of tiles taken, and then a flag for each total.
  std::uint64_t* flags_ = nullptr;
};

}  // namespace sheaf::detail
