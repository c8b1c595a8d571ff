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

/// With `Ordered`, all that earlier tiles did before they published happens before a tile goes on.
template <class R, bool Ordered>
class look_back {
  using value = value_t<R>;
  using shared_word = atomic_ref<std::uint64_t, Ordered>;
  /// Each 32 bits of a total share a word with a flag of their own, so no fence is needed.
  static constexpr int pieces = static_cast<int>(ceil_div(sizeof(value), sizeof(std::uint32_t)));
  static constexpr std::uint64_t published = std::uint64_t{1} << 32;

 public:
  /// A launch has fewer than 2^31 tiles.
  static constexpr int most_levels = 7;
  static constexpr int most_digits = most_levels * warp_digits;

  look_back(queue_call& call, std::int64_t tiles) : tiles_(tiles) {
    if (tiles == 1) return;
    words_ = call.flags(1 + (first_entry(most_levels) * pieces));
  }

  /// For one thread of a block. Tiles go out in the order that blocks start, so none waits for a
  /// block that has no place on the GPU yet.
  SHEAF_INLINE std::int64_t take_tile() const {
    return tiles_ == 1 ? 0 : static_cast<std::int64_t>(atomic(words_[0]).fetch_add(1));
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
      if (t.lane() < before) await(level, entry - before + t.lane(), total);
      const value swept = sweep_warp(t, r, total);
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

  SHEAF_INLINE std::uint64_t* words_of(int level, std::int64_t entry) const {
    return words_ + 1 + ((first_entry(level) + entry) * pieces);
  }

  SHEAF_INLINE void publish(int level, std::int64_t entry, const value& total) const {
    std::array<std::uint32_t, pieces> cut{};
    __builtin_memcpy(cut.data(), &total, sizeof total);
    std::uint64_t* const words = words_of(level, entry);
    SHEAF_UNROLL
    for (int k = 0; k < pieces; ++k) shared_word(words[k]).store(published | cut.data()[k]);
  }

  SHEAF_INLINE void await(int level, std::int64_t entry, value& total) const {
    std::array<std::uint32_t, pieces> cut{};
    std::uint64_t* const words = words_of(level, entry);
    for (std::uint64_t all = 0; all == 0;) {
      all = published;
      SHEAF_UNROLL
      for (int k = 0; k < pieces; ++k) {
        const std::uint64_t word = shared_word(words[k]).load();
        cut.data()[k] = static_cast<std::uint32_t>(word);
        all &= word;
      }
    }
    __builtin_memcpy(static_cast<void*>(&total), cut.data(), sizeof total);
  }

  std::int64_t tiles_;
  /// The count of tiles taken, and then the totals.
  std::uint64_t* words_ = nullptr;
};

}  // namespace sheaf::detail
