#pragma once

#include <sheaf/cpu/fold/context.hpp>
#include <sheaf/cpu/items.hpp>

#include <array>

namespace sheaf::detail {

/// Float minima and maxima. No compiler vectorises one running float, but it does a row of them.
template <class R>
class spread_fold {
  using value = value_t<R>;
  static constexpr int lanes = 2 * cache_line / sizeof(value);
  static constexpr int group_rows = 4;

 public:
  using reducer_type = R;
  using partial = value;

  spread_fold(const R& r, fold_context context) : reducer_(r), context_(context) {
    row_.fill(r.identity());
  }

  const fold_context& context() const { return context_; }

  template <class Items>
  SHEAF_INLINE void consume(Items items, int count) {
    const R& r = reducer_;
    std::array<value, lanes> row = row_;
    int done = 0;
    for (; Items::unit && count - done >= group_rows * lanes; done += group_rows * lanes) {
      SHEAF_LANES
      for (int l = 0; l < lanes; ++l) {
        r.join(row.data()[l], join_column<group_rows, lanes>(r, items, done, l));
      }
    }
    row_ = row;
    for (; done < count; done += lanes) {
      const int taken = lesser(count - done, lanes);
      SHEAF_INDEPENDENT
      for (int l = 0; l < taken; ++l) r.join(row_.data()[l], value_at(r, items.after(done), l));
    }
  }

  void save(partial& to) { to = close(); }
  void append(const partial& from, std::int64_t /*units*/) { reducer_.join(row_[0], from); }

  value close() {
    value* row = row_.data();
    for (int half = lanes / 2; half > 0; half /= 2) {
      for (int l = 0; l < half; ++l) reducer_.join(row[l], row[half + l]);
    }
    return row[0];
  }

 private:
  const R& reducer_;
  fold_context context_;
  alignas(cache_line) std::array<value, lanes> row_;
};

}  // namespace sheaf::detail
