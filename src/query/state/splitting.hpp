// Cuts numbers into parts that add up to them exactly.
#pragma once

#include <sheaf/reduce/limbs.hpp>

#include <cmath>

#include "lanes.hpp"

namespace sheaf::detail {

/// A value as up to three terms of at most 53 bits and a sign.
struct terms {
  terms(const vec& from, held_as held, int row) {
    if (held == held_as::real) {
      const double_parts parts(from.values<double>()[row]);
      mantissas[0] = parts.finite() ? parts.mantissa : 0;
      exponent = parts.position - unit_exponent;
      count = mantissas[0] != 0 ? 1 : 0;
      return;
    }
    const wide value = from.whole_at(row);
    for (unsigned_wide rest = value < 0 ? -value : value; rest != 0; rest >>= digits) {
      mantissas[count++] = static_cast<std::int64_t>(rest & mask) * (value < 0 ? -1 : 1);
    }
  }

  static constexpr int digits = 53;
  static constexpr std::int64_t mask = (std::int64_t{1} << digits) - 1;
  std::array<std::int64_t, 3> mantissas;
  int exponent = 0;
  int count = 0;
};

/// Adding 1.5 * 2^52 units to a value rounds it to whole units, and leaves their count in the sum's
/// low bits. What that rounding took is exact, and goes to the lower limb.
class splitter {
 public:
  explicit splitter(int unit) : low_(magic(unit)), high_(magic(unit + lane_input_bits)) {}

  /// Returns 0 if the limbs hold `x` exactly.
  [[gnu::always_inline]] std::uint64_t operator()(double x, std::int64_t& low,
                                                  std::int64_t& high) const {
    const double upper = x + high_;
    const double rest = x - (upper - high_);
    const double lower = rest + low_;
    high = static_cast<std::int64_t>(bits(upper) - bits(high_));
    low = static_cast<std::int64_t>(bits(lower) - bits(low_));
    return ((bits(upper) ^ bits(high_)) >> 52) | (bits(rest - (lower - low_)) << 1);
  }

 private:
  static std::uint64_t bits(double x) { return std::bit_cast<std::uint64_t>(x); }
  static double magic(int unit) { return std::ldexp(1.5, unit + 52); }

  double low_;
  double high_;
};

/// Dekker's product, which needs no fused instruction: `high + low` is `x * y`. Returns 0, with
/// zeros for both, where some step might overflow or underflow.
[[gnu::always_inline]] inline std::uint8_t multiply_exactly(double x, double y, double& high,
                                                            double& low) {
  const auto is_safe = [](double factor) {
    const std::uint64_t magnitude = std::bit_cast<std::uint64_t>(factor) << 1;
    return std::uint64_t{(magnitude >> 53) - (1023 - 450) <= 900} | std::uint64_t{magnitude == 0};
  };
  const std::uint64_t safe = is_safe(x) & is_safe(y);
  x = std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) & -safe);
  y = std::bit_cast<double>(std::bit_cast<std::uint64_t>(y) & -safe);
  const auto upper_half = [](double factor) {
    const double spread = factor * (0x1p27 + 1);
    return spread - (spread - factor);
  };
  const double a = upper_half(x);
  const double b = upper_half(y);
  high = x * y;
  low = ((((a * b) - high) + (a * (y - b))) + ((x - a) * b)) + ((x - a) * (y - b));
  return static_cast<std::uint8_t>(safe);
}

}  // namespace sheaf::detail
