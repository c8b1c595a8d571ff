// The tree skips absent items. Threads that work in step may carry a flag with each value for that.
#pragma once

#include <sheaf/reduce/reducer.hpp>

#include <array>
#include <utility>

namespace sheaf::detail {

/// Unlike std::optional it always holds a value, so that a GPU can select where it would branch.
template <class T>
struct maybe {
  T value;
  bool present;
};

template <class R>
struct skipping {
  using value_type = maybe<value_t<R>>;

  SHEAF_INLINE value_type identity() const { return {detail::identity(base), false}; }
  SHEAF_INLINE void join(value_type& left, const value_type& right) const {
    if (!right.present) return;
    if (left.present) {
      detail::join(base, left.value, right.value);
    } else {
      left = right;
    }
  }

  const R& base;
};

template <class Make, int... K>
SHEAF_INLINE auto make_array(const Make& make, std::integer_sequence<int, K...>) {
  return std::array<decltype(make(0)), sizeof...(K)>{make(K)...};
}

/// `make(0)` to `make(Count - 1)`. With constant indices throughout, it stays in registers.
template <int Count, class Make>
SHEAF_INLINE auto make_array(const Make& make) {
  return make_array(make, std::make_integer_sequence<int, Count>{});
}

}  // namespace sheaf::detail
