#pragma once

#include <sheaf/cpu/feed.hpp>
#include <sheaf/cpu/fold/serial_fold.hpp>
#include <sheaf/reduce/scratch.hpp>

namespace sheaf::detail {

/// argmin and argmax. Carrying indices along would not vectorise, so it finds the best value of
/// each stretch, and looks for its place only if it beats the best so far.
template <class R>
class search_fold {
  using value = value_t<R>;
  using item = item_t<R>;
  static constexpr int stretch = buffer_bytes / sizeof(item);

 public:
  using reducer_type = R;
  using partial = value;

  search_fold(const R& r, fold_context context)
      : reducer_(r), context_(context), best_(r.identity()) {}

  const fold_context& context() const { return context_; }

  template <class Items>
  SHEAF_INLINE void consume(const Items& from, int count) {
    for (int done = 0; done < count; done += stretch) {
      const Items items = from.after(done);
      const int taken = lesser(count - done, stretch);
      if constexpr (std::same_as<raw_item_t<Items>, value>) {
        for (int j = 0; j < taken; ++j) reducer_.join(best_, items[j]);
      } else if constexpr (is_stored<Items>) {
        search(items, taken);
      } else {
        std::array<item, stretch> buffer;
        store_all(items, taken, buffer.data());
        feed(*this, stored_items<item>{buffer.data(), items.label()}, taken);
      }
    }
  }

  void save(partial& to) const { to = best_; }
  void append(const partial& from, std::int64_t /*units*/) { reducer_.join(best_, from); }
  value close() const { return best_; }

 private:
  template <class Items>
  SHEAF_INLINE void search(Items items, int count) {
    const auto rank = [&items](int j) SHEAF_ALWAYS_INLINE {
      return rank_of<R::seeks>(static_cast<item>(items[j]));
    };
    auto lowest = std::numeric_limits<decltype(rank(0))>::max();
    for (int j = 0; j < count; ++j) lowest = lesser(lowest, rank(j));

    const auto held = rank_of<R::seeks>(best_.value);
    const bool downwards = items.label().step < 0;
    const std::int64_t least_index = items.label()[downwards ? count - 1 : 0];
    if (lowest > held || (lowest == held && best_.index < least_index)) return;

    // Flipping the bits makes the last match the least, for a range that counts down.
    const int flip = downwards ? -1 : 0;
    int place = std::numeric_limits<int>::max();
    for (int j = 0; j < count; ++j) {
      const int missed = rank(j) == lowest ? 0 : 2 * stretch;
      place = lesser(place, (j ^ flip) + missed);
    }
    reducer_.join(best_, value_at(reducer_, items, place ^ flip));
  }

  const R& reducer_;
  fold_context context_;
  value best_;
};

}  // namespace sheaf::detail
