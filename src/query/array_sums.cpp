#include "array_sums.hpp"

#include <sheaf/cpu/fold/exact_fold.hpp>
#include <sheaf/sheaf.hpp>

#include "../columns/vec.hpp"
#include "state/rounding.hpp"
#include "threads.hpp"

namespace sheaf::detail {
namespace {

constexpr std::int64_t stretch = 2 * vector_rows;

/// Calls `add(own, some, count)` for items that lie side by side, and `join(own)` for each
/// thread's.
template <class Own, class T, class Add, class Join>
void fold_stretches(const cpu& on, strided_items<T> items, const Add& add, const Join& join) {
  per_thread<Own> all(on);
  share_out(on, ceil_div(items.count, stretch), [&](std::int64_t begin, std::int64_t end) {
    all.use(std::make_unique<Own>, [&](Own& own) {
      const std::int64_t last = std::min(end * stretch, items.count);
      alignas(cache_line) std::array<T, stretch> copies;
      // Those that lie side by side already go in pieces whose length fits an int.
      const std::int64_t step = items.stride == 1 ? stretch << 10 : stretch;
      for (std::int64_t first = begin * stretch; first < last; first += step) {
        const auto count = static_cast<int>(std::min(step, last - first));
        const T* const from = items.first + (first * items.stride);
        if (items.stride != 1) {
#pragma GCC unroll 8
          for (int j = 0; j < count; ++j) copies[j] = from[j * items.stride];
        }
        add(own, items.stride == 1 ? from : copies.data(), count);
      }
    });
  });
  for (const Own* one : all.made()) join(*one);
}

struct real_sum {
  exact_accumulator total;
  limb_window window;
};

template <class T>
exact_accumulator exact_total(const cpu& on, strided_items<T> items) {
  if (items.stride == 1)
    return reduce(on, std::span(items.first, items.count), exact_partial_sum<T>{});
  exact_accumulator total;
  fold_stretches<real_sum>(
      on, items,
      [set = on.instructions()](real_sum& own, const T* some, int count) {
        add_exactly(own.total, own.window, some, count, set, reading::cached);
      },
      [&total](const real_sum& one) { total += one.total; });
  return total;
}

}  // namespace

template <class T>
double sum_over(const cpu& on, strided_items<T> items, std::int64_t divisor) {
  const default_float_mode mode;
  const exact_accumulator total = exact_total(on, items);
  if (divisor == 1) return total.rounded<double>();
  big_int units;
  const std::uint32_t met = total.for_each_limb([&units](std::int64_t limb, int position) {
    big_int power;
    units += limb * bit_set(power, position);
  });
  return met != no_infinity ? value_of_infinities<double>(met)
                            : rounded_ratio(units, big_int(divisor), -unit_exponent);
}

template <class T>
whole_total sum_whole(const cpu& on, strided_items<T> items) {
  whole_total total;
  fold_stretches<whole_total>(
      on, items,
      [set = on.instructions()](whole_total& own, const T* some, int count) {
        vectorised(set, [&own, some, count] {
          auto [high, low] = own;
          for (int j = 0; j < count; ++j) {
            if constexpr (sizeof(T) == 8) {
              high += static_cast<std::int64_t>(some[j] >> 32);
              low += static_cast<std::int64_t>(some[j] & UINT32_MAX);
            } else {
              low += some[j];
            }
          }
          own = {high, low};
        });
      },
      [&total](const whole_total& one) { total = {total.high + one.high, total.low + one.low}; });
  return total;
}

template double sum_over(const cpu&, strided_items<float>, std::int64_t);
template double sum_over(const cpu&, strided_items<double>, std::int64_t);
template whole_total sum_whole(const cpu&, strided_items<std::int32_t>);
template whole_total sum_whole(const cpu&, strided_items<std::int64_t>);

}  // namespace sheaf::detail
