// Cuts numbers into parts that add up to them exactly.
#pragma once

#include <sheaf/reduce/limbs.hpp>

#include <cmath>

#include "../../arith/arith.hpp"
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

/// What `sheaf_cut_limb` takes for units of 2^`unit`.
inline double magic_for(int unit) { return std::ldexp(1.5, unit + 52); }

/// Cuts doubles into the two limbs of a window.
class splitter {
 public:
  explicit splitter(int unit) : low_(magic_for(unit)), high_(magic_for(unit + lane_input_bits)) {}

  /// Returns 0 if the limbs hold `x` exactly.
  [[gnu::always_inline]] std::uint64_t operator()(double x, std::int64_t& low,
                                                  std::int64_t& high) const {
    const std::int64_t upper = sheaf_cut_limb(&x, high_);
    high = upper;
    low = sheaf_cut_limb(&x, low_);
    return ((upper + (std::uint64_t{1} << 51)) >> 52) | (sheaf_double_bits(x) << 1);
  }

 private:
  double low_;
  double high_;
};

}  // namespace sheaf::detail
