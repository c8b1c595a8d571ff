#pragma once

#include <sheaf/cpu/feed.hpp>
#include <sheaf/cpu/fold/context.hpp>
#include <sheaf/cpu/items.hpp>
#include <sheaf/reduce/reducers/fuse.hpp>
#include <sheaf/reduce/scratch.hpp>

#include <tuple>

namespace sheaf::detail {

/// Tuple element K, built in place, since a fold can't be moved.
template <std::size_t K, class T>
struct nth {
  T held;
};

/// Gives each part its own fold, and so the bits and the speed that it has alone. The parts read
/// a stretch of items one after another, while it is in the first-level cache.
template <class R, class Sequence, class... Folds>
class fused_fold;

template <class R, std::size_t... K, class... Folds>
class fused_fold<R, std::index_sequence<K...>, Folds...> : nth<K, Folds>... {
 public:
  using reducer_type = R;
  using partial = std::tuple<typename Folds::partial...>;

  fused_fold(const R& r, fold_context context)
      : nth<K, Folds>{Folds(std::get<K>(r.parts), context)}..., context_(context) {}

  const fold_context& context() const { return context_; }

  template <class Items>
  SHEAF_INLINE void consume(const Items& from, int count) {
    using item = raw_item_t<Items>;
    constexpr int stretch =
        static_cast<int>(floor_pow2(greater<std::int64_t>(1, 2 * buffer_bytes / sizeof(item))));
    for (int done = 0; done < count; done += stretch) {
      const Items items = from.after(done);
      const int taken = lesser(count - done, stretch);
      if constexpr (is_tuple<item>) {
        split<stretch, share_t<K, item>...>(items, taken);
      } else if constexpr (is_stored<Items>) {
        (feed(part<K>(), items, taken), ...);
      } else {
        const scratch<item, stretch * sizeof(item)> buffer(stretch);
        item* shared = buffer.data();
        store_all(items, taken, shared);
        (feed(part<K>(), stored_items<item>{shared, items.label()}, taken), ...);
      }
    }
  }

  void save(partial& to) { (part<K>().save(std::get<K>(to)), ...); }
  void append(partial& from, std::int64_t units) {
    (part<K>().append(std::get<K>(from), units), ...);
  }
  value_t<R> close() { return {part<K>().close()...}; }

 private:
  template <std::size_t J, class T>
  SHEAF_INLINE static T& pick(nth<J, T>& base) {
    return base.held;
  }
  template <std::size_t J>
  SHEAF_INLINE auto& part() {
    return pick<J>(*this);
  }

  template <int Stretch, class... Shares>
  struct columns : nth<K, scratch<Shares, Stretch * sizeof(Shares)>>... {};

  template <int Stretch, class... Shares, class Items>
  SHEAF_INLINE void split(Items items, int count) {
    columns<Stretch, Shares...> buffers{{scratch<Shares, Stretch * sizeof(Shares)>(Stretch)}...};
    const std::tuple<Shares*...> out{pick<K>(buffers).data()...};
    SHEAF_INDEPENDENT
    for (int j = 0; j < count; ++j) {
      const auto item = items[j];
      ((std::get<K>(out)[j] = std::get<K>(item)), ...);
    }
    (feed(part<K>(), stored_items<Shares>{std::get<K>(out), items.label()}, count), ...);
  }

  fold_context context_;
};

}  // namespace sheaf::detail
