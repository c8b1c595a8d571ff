// Scalar operators whose edge cases are defined, written without branches so that they vectorise.
#pragma once

#include <sheaf/index/annotations.hpp>

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    defined(__NO_SIGNED_ZEROS__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "sheaf: fast-math changes results, so compile without -ffast-math, -Ofast and their parts."
#endif

namespace sheaf::detail {

template <class T>
concept number = std::is_arithmetic_v<T> && !std::same_as<T, bool>;

// Recognised by shape, to spare every user the compile time of <complex>.
template <class T>
concept complex_number =
    std::floating_point<typename T::value_type> &&
    sizeof(T) == 2 * sizeof(typename T::value_type) && requires(T z) { T(z.real(), z.imag()); };

template <class T>
concept binary32_or_64 = std::same_as<T, float> || std::same_as<T, double>;

template <binary32_or_64 T>
using bits_of = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

// At least `unsigned`, because narrower types would be promoted to a signed int that overflows.
template <std::integral T>
using wrapping = std::common_type_t<std::make_unsigned_t<T>, unsigned>;

template <class T>
SHEAF_INLINE constexpr T add(T a, T b) {
  if constexpr (std::integral<T>) {
    using bits = std::make_unsigned_t<T>;
    return static_cast<T>(static_cast<bits>(a) + static_cast<bits>(b));
  } else if constexpr (complex_number<T>) {
    return T(a.real() + b.real(), a.imag() + b.imag());
  } else {
    return a + b;
  }
}

template <number T>
SHEAF_INLINE constexpr T multiply(T a, T b) {
  if constexpr (std::integral<T>) {
    return static_cast<T>(static_cast<wrapping<T>>(a) * static_cast<wrapping<T>>(b));
  } else {
    return a * b;
  }
}

template <class T>
SHEAF_INLINE constexpr bool is_nan(T x) {
  if constexpr (std::floating_point<T>) {
    return __builtin_isnan(x);
  } else {
    return false;
  }
}

/// Which NaN an operation yields depends on the chip and on the operand order it was compiled to.
template <class T>
SHEAF_INLINE constexpr T canonical(T x) {
  return is_nan(x) ? std::numeric_limits<T>::quiet_NaN() : x;
}

/// `condition ? a : b`, in a form that no compiler turns into a branch.
template <binary32_or_64 T>
SHEAF_INLINE constexpr T select(bool condition, T a, T b) {
  const auto mask = -static_cast<bits_of<T>>(condition);
  return std::bit_cast<T>((std::bit_cast<bits_of<T>>(a) & mask) |
                          (std::bit_cast<bits_of<T>>(b) & ~mask));
}

enum class extreme : bool { least, greatest };

/// The value that every other one beats.
template <extreme E, class T>
SHEAF_INLINE constexpr T worst() {
  using limits = std::numeric_limits<T>;
  if constexpr (limits::has_infinity) {
    return E == extreme::least ? limits::infinity() : -limits::infinity();
  } else {
    return E == extreme::least ? limits::max() : limits::lowest();
  }
}

/// IEEE 754-2019 `minimum` or `maximum`: NaN wins, and -0 is less than +0.
template <extreme E, class T>
SHEAF_INLINE constexpr T best(T a, T b) {
  constexpr bool least = E == extreme::least;
  const auto beats = [](T p, T q) SHEAF_ALWAYS_INLINE { return least ? p < q : p > q; };
  const T or_b = beats(a, b) ? a : b;
  if constexpr (std::integral<T>) {
    return or_b;
  } else if constexpr (binary32_or_64<T>) {
    // The two picks differ only for a NaN or for opposite zeros. Or-ing their bits keeps the NaN
    // and the minus; the maximum then clears a sign that only one of them has.
    const auto x = std::bit_cast<bits_of<T>>(or_b);
    const auto y = std::bit_cast<bits_of<T>>(beats(b, a) ? b : a);
    constexpr auto sign = std::numeric_limits<bits_of<T>>::min();
    return std::bit_cast<T>(least ? x | y : (x | y) ^ ((x ^ y) & sign));
  } else {
    if (is_nan(a)) return a;
    return a == b && (__builtin_copysignl(1, a) < 0) == least ? a : or_b;
  }
}

/// An integer that is lower the better `x` is under `best`. All NaNs share the lowest.
template <extreme E, class T>
  requires std::integral<T> || binary32_or_64<T>
SHEAF_INLINE constexpr auto rank_of(T x) {
  if constexpr (std::integral<T>) {
    return E == extreme::least ? x : static_cast<T>(~x);
  } else {
    using limits = std::numeric_limits<bits_of<T>>;
    const auto bits = std::bit_cast<bits_of<T>>(x);
    const bits_of<T> ascending = bits ^ ((bits >> limits::digits) & limits::max());
    // NaNs lie at both ends. Adding their count wraps those at the top round to the bottom.
    constexpr auto nans = (bits_of<T>{1} << (std::numeric_limits<T>::digits - 1)) - 1;
    constexpr auto lowest = limits::min() + (2 * nans) - 1;
    const bits_of<T> rank = add(rank_of<E>(ascending), nans);
    return rank < lowest ? lowest : rank;
  }
}

}  // namespace sheaf::detail
