// From cells to aggregates.
#include <cmath>

#include "query_state.hpp"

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

}  // namespace

double query_state::second_moment(const aggregate_plan& aggregate, group_id id,
                                  std::int64_t count) const {
  const auto sum = [&](int k) { return cells<sum_cells>(aggregate.cells[k]).sums.value(id); };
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

double query_state::real_result(const aggregate_plan& aggregate, group_id id,
                                std::int64_t count) const {
  if (aggregate.cells.size() > 1) return second_moment(aggregate, id, count);
  return cells<sum_cells>(aggregate.cells[0])
      .sums.rounded(id, aggregate.what == gives::mean ? count : 1, aggregate.scale);
}

void query_state::finish_sum(const aggregate_plan& aggregate, const group_id* ids, int count,
                             vec& out) const {
  const exact_sums& sums = cells<sum_cells>(aggregate.cells[0]).sums;
  wide* const to = out.write<wide>();
  for (int j = 0; j < count; ++j) {
    const std::optional<wide> sum = sums.whole(ids[j]);
    if (!sum || *sum < aggregate.type.least || *sum > aggregate.type.most) {
      reject<std::overflow_error>("{} does not fit {}", name_of(aggregate.origin),
                                  aggregate.type.name());
    }
    to[j] = *sum;
  }
  out.try_narrowing(count);
}

void query_state::finish(const aggregate_plan& aggregate, const group_id* ids, int count,
                         vec& out) const {
  per_row<std::int64_t> counts;
  const zeroed_array<std::int64_t>& counted = aggregate.what == gives::distinct
                                                  ? cells<distinct_cells>(aggregate.cells[0]).counts
                                                  : rows_.counts;
  for (int j = 0; j < count; ++j) counts[j] = counted.get(ids[j]);
  if (aggregate.nulls != no_step) {
    const zeroed_array<std::int64_t>& nulls = cells<count_cells>(aggregate.nulls).counts;
    for (int j = 0; j < count; ++j) counts[j] -= nulls.get(ids[j]);
  }
  if (aggregate.what == gives::count || aggregate.what == gives::distinct) {
    std::copy_n(counts.data(), count, out.write<std::int64_t>());
    out.valid = nullptr;
    out.measure(count);
    return;
  }

  const auto enough = [&](int j) { return counts[j] > aggregate.ddof; };
  if (aggregate.what == gives::extreme) {
    cells<extreme_cells>(aggregate.cells[0]).best.get(ids, count, out);
  } else if (aggregate.type.held() == held_as::whole) {
    finish_sum(aggregate, ids, count, out);
  } else {
    double* const to = out.write<double>();
    for (int j = 0; j < count; ++j)
      to[j] = enough(j) ? real_result(aggregate, ids[j], counts[j]) : 0;
  }
  std::uint8_t* const valid = out.write_validity();
  for (int j = 0; j < count; ++j) valid[j] = enough(j) ? 1 : 0;
  if (std::memchr(valid, 0, count) == nullptr) out.valid = nullptr;
  out.clear_nulls(aggregate.type.held(), count);
}

}  // namespace sheaf::detail
