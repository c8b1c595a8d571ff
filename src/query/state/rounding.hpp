// Exact quotients and roots, rounded once to the nearest double, ties to even.
#pragma once

#include <bit>
#include <boost/multiprecision/cpp_int.hpp>

#include "../../columns/data_type.hpp"

namespace sheaf::detail {

/// Up to 512 bits need no heap.
using big_int = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<512>,
                                              boost::multiprecision::et_off>;

inline int binary_digits_of(unsigned_wide x) {
  const auto high = static_cast<std::uint64_t>(x >> 64);
  return static_cast<int>(high != 0 ? 64 + std::bit_width(high)
                                    : std::bit_width(static_cast<std::uint64_t>(x)));
}

/// `numerator / denominator * 2^exponent`, for a positive denominator.
double rounded_ratio(const big_int& numerator, const big_int& denominator, int exponent);
double rounded_ratio(wide numerator, wide denominator, int exponent);
/// The square root of the same, for a numerator that isn't negative.
double rounded_root(const big_int& numerator, const big_int& denominator, int exponent);

}  // namespace sheaf::detail
