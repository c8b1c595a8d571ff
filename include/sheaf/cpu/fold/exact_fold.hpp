#pragma once

#include <sheaf/cpu/feed.hpp>
#include <sheaf/cpu/fold/context.hpp>
#include <sheaf/reduce/reducers/exact_sum.hpp>

namespace sheaf::detail {

/// A guess at the bits that the next items have. It decides speed, never a result.
struct limb_window {
  /// The position of the highest limb's unit.
  int top = 0;
  /// 0 if the items are too far apart for a window.
  int limbs = 0;
  /// The chunks to go before the guess is made again.
  int lifetime = 0;
};

// In the library, where no user's flags can spoil the arithmetic.
void add_exactly(exact_accumulator& total, limb_window& window, const double* items, int count,
                 isa set, reading way);
void add_exactly(exact_accumulator& total, limb_window& window, const float* items, int count,
                 isa set, reading way);

/// Exact sums, with vectors wherever the items can be had as an array.
template <class R>
class exact_fold {
  using item = item_t<R>;
  static constexpr int stretch = buffer_bytes / sizeof(item);

 public:
  using reducer_type = R;
  using partial = exact_accumulator;

  exact_fold(const R& r, fold_context context) : reducer_(r), context_(context) {}

  const fold_context& context() const { return context_; }

  template <class Items>
  SHEAF_INLINE void consume(const Items& from, int count) {
    if constexpr (std::is_arithmetic_v<raw_item_t<Items>>) {
      for (int done = 0; done < count;) {
        const Items items = from.after(done);
        const int taken = lesser(count - done, stretch - waiting_);
        store_all(items, taken, buffer_.data() + waiting_);
        done += taken;
        waiting_ += taken;
        if (waiting_ == stretch) flush();
      }
    } else {
      for (int j = 0; j < count; ++j) from.accumulate(reducer_, total_, j);
    }
  }

  void take_array(const item* items, int count, reading way) {
    add_exactly(total_, window_, items, count, context_.set, way);
  }

  void save(partial& to) { to = close(); }
  void append(const partial& from, std::int64_t /*units*/) { total_ += from; }
  const exact_accumulator& close() {
    flush();
    return total_;
  }

 private:
  void flush() { take_array(buffer_.data(), std::exchange(waiting_, 0), reading::cached); }

  const R& reducer_;
  fold_context context_;
  exact_accumulator total_;
  limb_window window_;
  int waiting_ = 0;
  alignas(cache_line) std::array<item, stretch> buffer_;
};

template <class R, class T>
  requires std::same_as<T, item_t<R>>
void feed(exact_fold<R>& fold, const stored_items<T>& items, int count,
          reading way = reading::cached) {
  fold.take_array(items.data, count, way);
}

}  // namespace sheaf::detail
