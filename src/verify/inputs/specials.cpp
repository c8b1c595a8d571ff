#include "specials.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace sheaf::verify {
namespace {

constexpr wide pi = std::numbers::pi_v<wide>;

/// Positive ones. Those in `around` come with both neighbours.
struct magnitudes {
  std::vector<wide> single;
  std::vector<wide> around;
};

magnitudes for_any_function(const scalar_traits& type) {
  const wide whole = 1 / type.epsilon;  // From here on, all values are integers.
  return {.single = {0,
                     type.least_normal * type.epsilon,
                     3 * type.least_normal * type.epsilon,
                     type.least_normal / 2,
                     std::sqrt(type.least_normal),
                     type.epsilon / 2,
                     0.25,
                     0.75,
                     1.5,
                     2,
                     2.5,
                     3,
                     pi / 2,
                     pi,
                     10,
                     whole - 0.5,
                     whole + 1,
                     2 * whole,
                     0x1p31,
                     0x1p63,
                     std::sqrt(type.greatest),
                     type.greatest / 2,
                     type.greatest,
                     wide_infinity},
          .around = {type.least_normal, 0.5, 1}};
}

void add_unary(const scalar_traits& type, std::vector<wide>& around) {
  const wide least = wide{type.least_normal} * type.epsilon;
  for (int exponent = std::ilogb(least); exponent <= std::ilogb(type.greatest); ++exponent) {
    around.push_back(std::ldexp(1.0L, exponent));
  }
  // The poles and the overflow of the gamma function lie among the first.
  for (int k = 1; k <= 400; ++k) around.insert(around.end(), {k / 2.0L, k * pi / 4});
  for (const wide end :
       {least / 2, least, wide{type.least_normal}, wide{type.greatest}, 2 * wide{type.greatest}}) {
    around.insert(around.end(), {std::log(end), std::log2(end), std::log10(end)});
  }
  // The float and the double that lie nearest to a multiple of π/2.
  around.insert(around.end(), {std::ldexp(16367173.0L, 72), std::ldexp(6381956970095103.0L, 797)});
}

std::vector<bits> real_values(scalar type, bool alone) {
  magnitudes sizes = for_any_function(about(type));
  if (alone) add_unary(about(type), sizes.around);
  const bits infinite = bits_of(type, wide_infinity);
  std::vector<bits> values = {infinite | quiet_bit(type), infinite | 1};
  for (const wide size : sizes.single) values.push_back(bits_of(type, size));
  for (const wide size : sizes.around) {
    const bits middle = bits_of(type, std::fabs(size));
    values.insert(values.end(), {middle - 1, middle, middle + 1});
  }
  for (const bits positive : std::vector(values)) values.push_back(positive | top_bit(type));
  return values;
}

std::vector<bits> integer_values(scalar type, bool alone) {
  const unsigned size = bit_count(type);
  const bits half = bits{1} << (size / 2);
  std::vector<bits> values = {0,
                              1,
                              2,
                              3,
                              4,
                              size - 1,
                              size,
                              size + 1,
                              half - 1,
                              half,
                              0x5555'5555'5555'5555,
                              top_bit(type) / 2,
                              top_bit(type) - 1,
                              top_bit(type)};
  // As exponents, these reach the ends of the floating-point types.
  if (type == scalar::i32) values.insert(values.end(), {126, 128, 149, 150, 277, 1024, 1075, 2098});
  for (unsigned k = 0; alone && k < size; ++k) {
    values.insert(values.end(), {(bits{1} << k) - 1, bits{1} << k});
  }
  for (const bits positive : std::vector(values)) values.push_back(0 - positive);
  for (bits& value : values) value &= all_bits(type);
  return values;
}

}  // namespace

std::vector<bits> special_values(const value_set& set, bool alone) {
  std::vector<bits> values = (is_real(set.type) ? real_values : integer_values)(set.type, alone);
  values.insert(values.end(),
                {at_rank(set.type, set.ranks.first), at_rank(set.type, set.ranks.last)});
  std::erase_if(values, [&](bits raw) { return !set.contains(raw); });
  values.insert(values.end(), set.extras.begin(), set.extras.end());
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

}  // namespace sheaf::verify
