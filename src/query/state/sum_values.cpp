// Reads exact sums out. Most lie in their lanes alone, and are rounded from there in vectors.
#include <cmath>

#include "exact_sums.hpp"

namespace sheaf::detail {
namespace {

/// Whole numbers up to this, in magnitude, are doubles.
constexpr std::int64_t exact_in_double = std::int64_t{1} << 53;

}  // namespace

exact_value exact_sums::value(group_id id) const {
  exact_value sum;
  int lowest = INT_MAX;
  for_each_scaled_term(id, [&](wide, int exponent) { lowest = std::min(lowest, exponent); });
  sum.infinities = for_each_scaled_term(id, [&](wide value, int exponent) {
    const big_int magnitude = big_int(value < 0 ? -static_cast<unsigned_wide>(value) : value)
                              << (exponent - lowest);
    value < 0 ? sum.whole -= magnitude : sum.whole += magnitude;
  });
  sum.exponent = sum.whole != 0 ? lowest : 0;
  return sum;
}

std::optional<estimate> exact_sums::estimate_of(group_id id) const {
  bool simple = true;
  planes_.for_each_term(id, [&simple](int, wide) { simple = false; }, 0);
  if (!simple) return std::nullopt;
  estimate sum;
  for (int limb = 0; limb < limbs_; ++limb) {
    const std::uint64_t exponent = position_of(limb) - bias_ + 1023;
    const long double term = static_cast<long double>(lanes_.at(first_lane_ + limb, id)) *
                             std::bit_cast<double>(exponent << 52);
    sum = {sum.value + term, sum.size + std::abs(term)};
  }
  return sum;
}

bool exact_sums::get_whole(group_ids ids, vec& out) const {
  const int count = count_of(ids);
  std::int64_t* const narrow = out.write<std::int64_t>();
  lanes_.get(first_lane_, ids, narrow);
  wide* broad = nullptr;
  bool all_fit = true;
  planes_.for_each_with_terms(ids, [&](int j) {
    if (broad == nullptr) std::copy_n(narrow, count, broad = out.write<wide>());
    bool simple = true;
    planes_.for_each_term(ids[j], [&](int plane, wide term) {
      simple = simple && plane == 0 && !__builtin_add_overflow(broad[j], term, &broad[j]);
    });
    if (simple) return;
    const exact_value all = value(ids[j]);
    const big_int magnitude = abs(all.whole) << all.exponent;
    all_fit = all_fit && magnitude >> 127 == 0;
    if (all_fit) broad[j] = static_cast<wide>(magnitude) * all.whole.sign();
  });
  broad != nullptr ? out.try_narrowing(count) : out.measure(count);
  return all_fit;
}

/// Cut to 120 bits, the terms bound the sum closely, and both bounds nearly always round alike.
std::optional<double> exact_sums::round_leading_terms(group_id id, wide divisor) const {
  // All that lies deeper adds up to less than the last of those bits.
  constexpr int depth = 3;
  struct term {
    wide value;
    int position;
  };
  std::array<term, 64> terms;
  std::size_t count = 0;
  int top = 0;
  bool usable = true;
  for_each_term(
      id,
      [&](int plane, wide value) {
        usable = usable && plane != sum_planes::infinite && count < terms.size();
        if (usable) terms[count++] = {value, 64 * plane};
        top = std::max(top, (64 * plane) + binary_digits_of(value < 0 ? ~value : value));
      },
      depth);
  if (!usable) return std::nullopt;
  if (count == 0) return 0;

  const int unit = top - 120;
  const int unseen = planes_.spread() > depth ? 1 : 0;
  wide least = -unseen;
  int cut = 2 * unseen;
  for (const auto& [value, position] : std::span(terms).first(count)) {
    const int dropped = unit - position;
    least += dropped > 0 ? value >> std::min(dropped, 127) : value << -dropped;
    cut += dropped > 0 && (value << std::max(128 - dropped, 0)) != 0 ? 1 : 0;
  }
  const double low = rounded_ratio(least, divisor, unit - bias_);
  const double high = cut > 0 ? rounded_ratio(least + cut, divisor, unit - bias_) : low;
  return low == high && (low != 0 || cut == 0) ? std::optional(low) : std::nullopt;
}

double exact_sums::rounded(group_id id, std::int64_t divisor, int scale) const {
  if (scale <= 18) {
    if (const std::optional<double> quick = round_leading_terms(id, divisor * power_of_ten(scale)))
      return *quick;
  }
  const exact_value sum = value(id);
  if (sum.infinities != no_infinity) return value_of_infinities<double>(sum.infinities);
  return rounded_ratio(sum.whole, big_int(divisor) * big_int(power_of_ten(scale)), sum.exponent);
}

void exact_sums::get_rounded(group_ids ids, const std::int64_t* divisors, int scale,
                             vec& out) const {
  const int count = count_of(ids);
  double* const to = out.write<double>();
  const auto divisor = [divisors](int j) {
    return divisors != nullptr ? std::max<std::int64_t>(divisors[j], 1) : 1;
  };
  const auto by_terms = [&](int j) { to[j] = rounded(ids[j], divisor(j), scale); };
  if (scale > 0) {
    for (int j = 0; j < count; ++j) by_terms(j);
    return;
  }
  per_row<std::int64_t> low;
  per_row<std::int64_t> high;
  lanes_.get(first_lane_, ids, low.data());
  if (limbs_ > 1) {
    lanes_.get(first_lane_ + 1, ids, high.data());
  } else {
    std::fill_n(high.begin(), count, 0);
  }

  // One operation on exact doubles rounds once: an addition of limbs, or a division.
  per_row<std::uint8_t> done;
  out.compute(
      [&, count, to, divisors, unit = std::ldexp(1.0, windows_[0].unit), whole = limbs_ == 1] {
        const auto is_exact = [](std::int64_t x) {
          return static_cast<std::uint64_t>(x) + exact_in_double <= 2 * exact_in_double;
        };
        if (divisors == nullptr) {
          for (int j = 0; j < count; ++j) {
            const std::int64_t upper = high[j] + (low[j] >> lane_input_bits);
            const std::int64_t lower = low[j] & ((std::int64_t{1} << lane_input_bits) - 1);
            to[j] = ((static_cast<double>(upper) * 0x1p51) + static_cast<double>(lower)) * unit;
            done[j] = is_exact(upper) ? 1 : 0;
          }
        } else if (whole) {
          for (int j = 0; j < count; ++j) {
            to[j] = static_cast<double>(low[j]) / static_cast<double>(divisors[j]);
            done[j] = int{is_exact(low[j])} & int{is_exact(divisors[j])};
          }
        } else {
          std::fill_n(done.begin(), count, 0);
        }
      });
  planes_.for_each_with_terms(ids, [&](int j) {
    by_terms(j);
    done[j] = 1;
  });
  for_each_flagged<0>(done.data(), count, [&](int j) {
    to[j] =
        rounded_ratio((wide{high[j]} << lane_input_bits) + low[j], divisor(j), windows_[0].unit);
  });
}

}  // namespace sheaf::detail
