// Sums of plain arrays, for which a query's set-up and its passes would be most of the time.
#pragma once

#include <sheaf/cpu/cpu.hpp>

#include <cstdint>

namespace sheaf::detail {

/// Up to 2^31 aligned items, `stride` items apart.
template <class T>
struct strided_items {
  const T* first;
  std::int64_t count;
  std::int64_t stride;
};

/// The true sum of floats or doubles, over a positive divisor, rounded once.
template <class T>
double sum_over(const cpu& on, strided_items<T> items, std::int64_t divisor);

/// The sum of integers is `high * 2^32 + low`.
struct whole_total {
  std::int64_t high = 0;
  std::int64_t low = 0;
};
template <class T>
whole_total sum_whole(const cpu& on, strided_items<T> items);

}  // namespace sheaf::detail
