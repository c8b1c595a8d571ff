#include "rounding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace sheaf::detail {
namespace {

/// `leading * 2^exponent`, and a little more if `inexact`. `leading` has 55 bits or more.
double assemble(bool negative, unsigned_wide leading, bool inexact, int exponent) {
  const int last = std::max(exponent + binary_digits_of(leading) - 53, -1074);
  const int dropped = last - 1 - exponent;
  std::uint64_t bits = 0;
  if (dropped < 128) {
    const auto halves = static_cast<std::uint64_t>(leading >> dropped);
    inexact = inexact || (leading << (128 - dropped)) != 0;
    // The mantissa's leading bit adds one to the exponent, and a carry out of it one more.
    const std::uint64_t mantissa = (halves + (inexact || (halves & 2) != 0 ? 1 : 0)) / 2;
    bits = last > 971 ? 0x7FF0000000000000
                      : (static_cast<std::uint64_t>(last + 1074) << 52) + mantissa;
  }
  return std::bit_cast<double>(bits | (std::uint64_t{negative} << 63));
}

/// The quotient with `shift` more bits, which must fit, and whether it is inexact.
std::pair<unsigned_wide, bool> shifted_quotient(const big_int& numerator,
                                                const big_int& denominator, int shift) {
  big_int quotient;
  big_int remainder;
  divide_qr(abs(numerator) << std::max(shift, 0), denominator << std::max(-shift, 0), quotient,
            remainder);
  return {static_cast<unsigned_wide>(quotient), remainder != 0};
}

int digits_apart(const big_int& numerator, const big_int& denominator) {
  return static_cast<int>(msb(abs(numerator))) - static_cast<int>(msb(denominator));
}

}  // namespace

double rounded_ratio(const big_int& numerator, const big_int& denominator, int exponent) {
  if (numerator == 0) return 0;
  const int shift = 62 - digits_apart(numerator, denominator);
  const auto [quotient, inexact] = shifted_quotient(numerator, denominator, shift);
  return assemble(numerator < 0, quotient, inexact, exponent - shift);
}

double rounded_ratio(wide numerator, wide denominator, int exponent) {
  if (numerator == 0) return 0;
  if (denominator > INT64_MAX)
    return rounded_ratio(big_int(numerator), big_int(denominator), exponent);
  const auto magnitude = numerator < 0 ? -static_cast<unsigned_wide>(numerator) : numerator;
  // A quotient below 2^64 takes one instruction.
  const int shift = std::max(0, 63 + binary_digits_of(denominator) - binary_digits_of(magnitude));
  const unsigned_wide shifted = magnitude << shift;
  const unsigned_wide quotient =
      denominator == 1 ? shifted : shifted / static_cast<std::uint64_t>(denominator);
  return assemble(numerator < 0, quotient, quotient * denominator != shifted, exponent - shift);
}

double rounded_root(const big_int& numerator, const big_int& denominator, int exponent) {
  if (numerator == 0) return 0;
  int shift = 114 - digits_apart(numerator, denominator);
  shift += (exponent - shift) & 1;
  const auto [square, inexact] = shifted_quotient(numerator, denominator, shift);
  auto root = static_cast<unsigned_wide>(std::sqrt(static_cast<double>(square)));
  root = (root + (square / root)) / 2;
  while (root * root > square) --root;
  return assemble(false, root, inexact || root * root != square, (exponent - shift) / 2);
}

}  // namespace sheaf::detail
