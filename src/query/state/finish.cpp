// From cells to aggregates.
#include <cmath>

#include "../../columns/calendar.hpp"
#include "exact_sums.hpp"
#include "extremes.hpp"
#include "group_table.hpp"

namespace sheaf::detail {
namespace {

using gives = aggregate_plan::gives;

/// `count * products - x * y`, which is `count` times the sum of the centred products.
exact_value centred(std::int64_t count, const exact_value& products, const exact_value& x,
                    const exact_value& y) {
  const int exponent = std::min(products.exponent, x.exponent + y.exponent);
  const auto aligned = [exponent](const big_int& whole, int own) {
    const big_int magnitude = abs(whole) << (own - exponent);
    return whole < 0 ? -magnitude : magnitude;
  };
  return {aligned(products.whole * count, products.exponent) -
              aligned(x.whole * y.whole, x.exponent + y.exponent),
          exponent};
}

/// Ties go to the even quotient.
void divide_to_nearest(vec& sums, const std::int64_t* counts, int count) {
  per_row<wide> all;
  for (int j = 0; j < count; ++j) all[j] = sums.whole_at(j);
  wide* const to = sums.write<wide>();
  for (int j = 0; j < count; ++j) {
    const wide divisor = std::max<std::int64_t>(counts[j], 1);
    const wide below = floor_quotient(all[j], divisor);
    to[j] = below + ((2 * (all[j] - (below * divisor))) + (below & 1) > divisor ? 1 : 0);
  }
  sums.try_narrowing(count);
}

}  // namespace

/// A result in more digits than a double's shows how the true one rounds, unless much has
/// cancelled.
std::optional<double> group_table::quick_second_moment(const aggregate_plan& aggregate, group_id id,
                                                       std::int64_t count) const {
  std::array<estimate, 5> sums{};
  for (std::size_t k = 0; k < aggregate.cells.size(); ++k) {
    const std::optional<estimate> sum = cells<exact_sums>(aggregate.cells[k]).estimate_of(id);
    if (!sum || aggregate.scale > most_decimal_digits) return std::nullopt;
    sums[k] = *sum;
  }
  const auto rows = static_cast<long double>(count);
  // A bound on the relative error, in epsilons, each of which is two roundings.
  long double error = 4;
  const auto centred = [&](int products, int x, int y) {
    const long double value = (rows * sums[products].value) - (sums[x].value * sums[y].value);
    error += 3 * ((rows * sums[products].size) + (sums[x].size * sums[y].size)) / std::abs(value);
    return value;
  };
  long double result = centred(2, 0, 1);
  if (aggregate.what == gives::correlation) {
    const long double of_x = centred(3, 0, 0);
    result /= std::sqrt(of_x * centred(4, 1, 1));
  } else {
    result /= rows * static_cast<long double>(count - aggregate.ddof);
    if (aggregate.scale > 0) result /= static_cast<long double>(power_of_ten(aggregate.scale));
    if (aggregate.what == gives::deviation) result = std::sqrt(result);
  }
  error *= std::numeric_limits<long double>::epsilon();
  const auto nearest = static_cast<double>(result - (result * error));
  const bool sure = error < 0x1p-52 && nearest == static_cast<double>(result + (result * error));
  return sure ? std::optional(nearest) : std::nullopt;
}

double group_table::second_moment(const aggregate_plan& aggregate, group_id id,
                                  std::int64_t count) const {
  if (const std::optional<double> quick = quick_second_moment(aggregate, id, count)) return *quick;
  const auto sum = [&](int k) { return cells<exact_sums>(aggregate.cells[k]).value(id); };
  const exact_value x = sum(0);
  const exact_value y = aggregate.cells[0] == aggregate.cells[1] ? x : sum(1);
  if ((x.infinities | y.infinities) != no_infinity) return NAN;
  const exact_value both = centred(count, sum(2), x, y);
  if (aggregate.what == gives::correlation) {
    const exact_value of_x = centred(count, sum(3), x, x);
    const exact_value of_y = centred(count, sum(4), y, y);
    if (of_x.whole <= 0 || of_y.whole <= 0) return NAN;
    const double size = rounded_root(both.whole * both.whole, of_x.whole * of_y.whole,
                                     (2 * both.exponent) - of_x.exponent - of_y.exponent);
    return both.whole < 0 ? -size : size;
  }
  big_int divisor = big_int(count) * (count - aggregate.ddof);
  if (aggregate.scale > 0) divisor *= pow(big_int(10), aggregate.scale);
  return aggregate.what == gives::deviation ? rounded_root(both.whole, divisor, both.exponent)
                                            : rounded_ratio(both.whole, divisor, both.exponent);
}

void group_table::count_values(const aggregate_plan& aggregate, group_ids ids,
                               std::int64_t* counts) const {
  if (aggregate.what == gives::distinct) {
    const auto& distinct = cells<distinct_cells>(aggregate.cells[0]);
    std::ranges::transform(ids, counts, [&](group_id id) { return distinct.count(id); });
    return;
  }
  lanes_.get(rows_lane, ids, counts);
  if (aggregate.nulls == no_step) return;
  const zeroed_array<std::int64_t>& nulls = cells<null_cells>(aggregate.nulls).counts;
  for (int j = 0; j < count_of(ids) && nulls.capacity() > 0; ++j) counts[j] -= nulls.get(ids[j]);
}

void group_table::finish(const aggregate_plan& aggregate, group_ids ids, vec& out) const {
  const int count = count_of(ids);
  if (aggregate.what == gives::count || aggregate.what == gives::distinct) {
    count_values(aggregate, ids, out.write<std::int64_t>());
    out.valid = nullptr;
    out.measure(count);
    return;
  }

  per_row<std::int64_t> counts;
  count_values(aggregate, ids, counts.data());
  if (aggregate.what == gives::extreme) {
    cells<extremes>(aggregate.cells[0]).get(ids, out);
  } else if (aggregate.type.held() == held_as::whole) {
    const bool fit = cells<exact_sums>(aggregate.cells[0]).get_whole(ids, out);
    if (aggregate.what == gives::mean) divide_to_nearest(out, counts.data(), count);
    if (!fit || !out.lies_within(aggregate.type, count)) {
      reject<std::overflow_error>("{} does not fit {}", name_of(aggregate.origin),
                                  aggregate.type.name());
    }
  } else if (aggregate.cells.size() == 1) {
    cells<exact_sums>(aggregate.cells[0])
        .get_rounded(ids, aggregate.what == gives::mean ? counts.data() : nullptr, aggregate.scale,
                     out);
  } else {
    double* const to = out.write<double>();
    for (int j = 0; j < count; ++j)
      to[j] = counts[j] > aggregate.ddof ? second_moment(aggregate, ids[j], counts[j]) : 0;
  }
  std::uint8_t* const valid = out.write_validity();
  out.compute([&counts, valid, count, ddof = aggregate.ddof] {
    for (int j = 0; j < count; ++j) valid[j] = counts[j] > ddof ? 1 : 0;
  });
  if (std::memchr(valid, 0, count) == nullptr) out.valid = nullptr;
  out.clear_nulls(aggregate.type.held(), count);
}

}  // namespace sheaf::detail
