#pragma once

#include <sheaf/cpu/fold/context.hpp>
#include <sheaf/cpu/items.hpp>

namespace sheaf::detail {

/// Joins two large values, with vectors if they are arrays.
template <class R>
void join_large(isa set, const R& r, value_t<R>& left, value_t<R>& right) {
  if constexpr (array_reducer<R> && large<R>) {
    dispatch<reducer_code<R>>(set, [&]() SHEAF_ALWAYS_INLINE { r.join(left, right); });
  } else {
    detail::join(r, left, std::move(right));
  }
}

/// One running total. It serves reducers whose result can't depend on order, where compilers
/// vectorise the plain loop, and it folds the runs of large accumulators.
template <class R>
class serial_fold {
  using value = value_t<R>;

 public:
  using reducer_type = R;
  using partial = value;

  serial_fold(const R& r, fold_context context)
      : reducer_(r), context_(context), total_(detail::identity(r)) {}
  /// Goes on from what earlier items came to.
  serial_fold(const R& r, fold_context context, value&& start)
      : reducer_(r), context_(context), total_(std::move(start)) {}

  const fold_context& context() const { return context_; }

  template <class Items>
  SHEAF_INLINE void consume(Items items, int count) {
    const R& r = reducer_;
    if constexpr (large<R> && !plain<value>) {
      // As a local, a container's own pointers can stay in registers.
      value total = std::move(total_);
#pragma GCC unroll 4
      for (int j = 0; j < count; ++j) items.accumulate(r, total, j);
      total_ = std::move(total);
    } else if constexpr (large<R>) {
#pragma GCC unroll 4
      for (int j = 0; j < count; ++j) items.accumulate(r, total_, j);
    } else if constexpr (is_vetted<R> && std::same_as<item_t<R>, bool> &&
                         std::same_as<raw_item_t<Items>, bool>) {
      tally(items, count);
    } else {
      value total = total_;
      SHEAF_INDEPENDENT
      for (int j = 0; j < count; ++j) detail::join(r, total, value_at(r, items, j));
      total_ = total;
    }
  }

  void save(partial& to) { to = std::move(total_); }
  void append(partial& from, std::int64_t /*units*/) {
    join_large(context_.set, reducer_, total_, from);
  }
  value close() { return std::move(total_); }

 private:
  // A bool doesn't vectorise as a running total, and a 64-bit count wastes most of each vector.
  template <class Items>
  SHEAF_INLINE void tally(const Items& from, int count) {
    using counter = std::conditional_t<is_stored<Items>, std::uint16_t, std::uint32_t>;
    using narrow =
        std::conditional_t<is_stored<Items> && sizeof(value) == 1, std::uint8_t, counter>;
    constexpr int most = 1 << 15;
    for (int done = 0; done < count; done += most) {
      const Items items = from.after(done);
      const int taken = lesser(count - done, most);
      auto part = static_cast<narrow>(reducer_.identity());
      SHEAF_INDEPENDENT
      for (int j = 0; j < taken; ++j) {
        if constexpr (is_stored<Items>) {
          reducer_.join(part, narrow{reinterpret_cast<const unsigned char*>(items.data)[j]});
        } else {
          reducer_.join(part, static_cast<narrow>(items[j] ? 1 : 0));
        }
      }
      reducer_.join(total_, static_cast<value>(part));
    }
  }

  const R& reducer_;
  fold_context context_;
  value total_;
};

}  // namespace sheaf::detail
