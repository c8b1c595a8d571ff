// Exact sums are integer sums. Every finite double is a whole number of units of 2^-1074, and a sum
// of them is held in limbs: limb k counts 2^(32 k) units, and has room for carries that are
// pending.
#pragma once

#include <sheaf/reduce/tree.hpp>

#include <bit>
#include <cstdint>
#include <limits>

namespace sheaf::detail {

inline constexpr int limb_bits = 32;
/// The power of two that makes a unit 1.
inline constexpr int unit_exponent = 1074;

/// Which values that aren't finite a sum has met. A NaN counts as both infinities.
enum infinities : std::uint8_t { no_infinity, plus_infinity, minus_infinity, both_infinities };

/// A finite double is `mantissa * 2^position` units.
struct double_parts {
  SHEAF_INLINE explicit double_parts(double x) {
    constexpr std::int64_t hidden_bit = std::int64_t{1} << 52;
    const auto bits = std::bit_cast<std::int64_t>(x);
    const auto exponent = static_cast<int>((bits >> 52) & 0x7FF);
    const std::int64_t magnitude = (bits & (hidden_bit - 1)) | (exponent != 0 ? hidden_bit : 0);
    const std::int64_t sign = bits >> 63;
    mantissa = (magnitude ^ sign) - sign;
    position = greater(exponent, 1) - 1;
  }

  SHEAF_INLINE bool finite() const { return position <= highest_position; }
  /// For one that isn't finite.
  SHEAF_INLINE infinities kind() const {
    if ((mantissa & ((std::int64_t{1} << 52) - 1)) != 0) return both_infinities;
    return mantissa > 0 ? plus_infinity : minus_infinity;
  }

  static constexpr int highest_position = 2045;

  std::int64_t mantissa;
  int position;
};

/// Adds `value * 2^position` units. It changes three limbs, each by less than 2^32.
SHEAF_INLINE void add_to_limbs(std::int64_t* limbs, std::int64_t value, int position) {
  const auto at = static_cast<unsigned>(position);
  const unsigned shift = at % limb_bits;
  const std::int64_t upper = value >> (limb_bits - shift);
  std::int64_t* const first = limbs + (at / limb_bits);
  first[0] += static_cast<std::uint32_t>(static_cast<std::uint64_t>(value) << shift);
  first[1] += static_cast<std::uint32_t>(upper);
  first[2] += upper >> limb_bits;
}

/// Multiplies limbs `low` to `high` by `sign`, and leaves all but the highest from 0 to 2^32 - 1.
SHEAF_INLINE void carry_limbs(std::int64_t* limbs, int low, int high, std::int64_t sign = 1) {
  std::int64_t carry = 0;
  for (int k = low; k < high; ++k) {
    const std::int64_t sum = (sign * limbs[k]) + carry;
    limbs[k] = static_cast<std::uint32_t>(sum);
    carry = sum >> limb_bits;
  }
  limbs[high] = (sign * limbs[high]) + carry;
}

template <binary32_or_64 T>
SHEAF_INLINE T value_of_infinities(std::uint32_t met) {
  using limits = std::numeric_limits<T>;
  if (met == both_infinities) return limits::quiet_NaN();
  return met == plus_infinity ? limits::infinity() : -limits::infinity();
}

/// The value of limbs `low` to `high`, which it spoils, rounded to the nearest `T`, ties to even.
/// It must fit those limbs once carried. No float arithmetic is used, so no mode can change it.
template <binary32_or_64 T>
SHEAF_INLINE T round_limbs(std::int64_t* limbs, int low, int high) {
  using limits = std::numeric_limits<T>;
  carry_limbs(limbs, low, high);
  const bool negative = limbs[high] < 0;
  if (negative) carry_limbs(limbs, low, high, -1);
  while (high > low && limbs[high] == 0) --high;
  if (limbs[high] == 0) return 0;

  // The positions of the result's last digit, and of the least subnormal's.
  constexpr int least = unit_exponent + limits::min_exponent - limits::digits;
  const int last = greater((high * limb_bits) + binary_digits(limbs[high]) - limits::digits, least);
  std::uint64_t halves = 0;
  bool inexact = false;
  for (int k = low; k <= high; ++k) {
    const auto limb = static_cast<std::uint64_t>(limbs[k]);
    const int dropped = lesser((last - 1) - (k * limb_bits), limb_bits);
    halves |= dropped <= 0 ? limb << (-dropped & 63) : limb >> dropped;  // Never more than 53.
    inexact = inexact || (dropped > 0 && (limb << (64 - dropped)) != 0);
  }
  const std::uint64_t mantissa = (halves + (inexact || (halves & 2) != 0 ? 1 : 0)) / 2;

  // The mantissa's leading bit adds one to the exponent, and a carry out of it one more.
  const auto infinite = static_cast<std::uint64_t>(std::bit_cast<bits_of<T>>(limits::infinity()));
  const std::uint64_t bits = lesser(
      (static_cast<std::uint64_t>(last - least) << (limits::digits - 1)) + mantissa, infinite);
  const std::uint64_t sign = std::uint64_t{negative} << ((8 * sizeof(T)) - 1);
  return std::bit_cast<T>(static_cast<bits_of<T>>(bits | sign));
}

}  // namespace sheaf::detail
