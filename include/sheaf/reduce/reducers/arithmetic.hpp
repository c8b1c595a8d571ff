#pragma once

#include <sheaf/reduce/reducer.hpp>

namespace sheaf {

/// Integers wrap. A float sum that is zero is +0.
template <class T>
struct sum : detail::vetted {
  static_assert(detail::number<T> || detail::complex_number<T>,
                "sheaf: sum adds numbers, complex numbers and std::arrays of them, so use count "
                "for bool and make_reducer for other types.");
  using value_type = T;
  static constexpr bool commutative = true;
  static constexpr bool order_independent = std::integral<T>;

  SHEAF_INLINE T identity() const { return T{}; }
  SHEAF_INLINE void join(T& left, const T& right) const { left = detail::add(left, right); }
  SHEAF_INLINE T finish(T total) const {
    total = detail::add(total, T{});  // Turns -0 into +0.
    if constexpr (detail::complex_number<T>) {
      return T(detail::canonical(total.real()), detail::canonical(total.imag()));
    } else {
      return detail::canonical(total);
    }
  }
};

/// Integers wrap.
template <class T>
struct product : detail::vetted {
  static_assert(detail::number<T>,
                "sheaf: product multiplies numbers, so use make_reducer for other types.");
  using value_type = T;
  static constexpr bool commutative = true;
  static constexpr bool order_independent = std::integral<T>;

  SHEAF_INLINE T identity() const { return T{1}; }
  SHEAF_INLINE void join(T& left, const T& right) const { left = detail::multiply(left, right); }
  SHEAF_INLINE T finish(T total) const { return detail::canonical(total); }
};

}  // namespace sheaf
