// Where the operands' bounds show that nothing can overflow, a plain loop over 64-bit vectors does
// the work. Else each row is computed in 128 bits, and checked.
#include <cmath>

#include "../../columns/calendar.hpp"
#include "../../columns/reject.hpp"
#include "evaluator.hpp"

namespace sheaf::detail {
namespace {

template <class Operation>
bool try_narrow(const step& one, const operands& in, vec& out, Operation operation) {
  const vec& a = *in.a;
  const vec& b = *in.b;
  if (a.is_broad() || b.is_broad()) return false;
  const auto [low, high] =
      std::minmax({operation(wide{a.low}, wide{b.low}), operation(wide{a.low}, wide{b.high}),
                   operation(wide{a.high}, wide{b.low}), operation(wide{a.high}, wide{b.high})});
  if (low < std::max<wide>(one.type.least, INT64_MIN) ||
      high > std::min<wide>(one.type.most, INT64_MAX)) {
    return false;
  }
  out.compute([=, to = out.write<std::int64_t>(), x = a.narrow(), y = b.narrow(), n = in.count] {
    SHEAF_INDEPENDENT
    for (int j = 0; j < n; ++j) to[j] = operation(x[j], y[j]);
  });
  out.low = static_cast<std::int64_t>(low);
  out.high = static_cast<std::int64_t>(high);
  out.clear_nulls(held_as::whole, in.count);
  return true;
}

/// `row(j, result)` returns false if the result doesn't fit 128 bits.
template <class Row>
void checked(const step& one, const operands& in, vec& out, const Row& row) {
  wide* const to = out.write<wide>();
  for (int j = 0; j < in.count; ++j) {
    to[j] = 0;
    if (!out.is_valid(j) || (in.guard != nullptr && in.guard->narrow()[j] == 0)) continue;
    if (!row(j, to[j]) || to[j] < one.type.least || to[j] > one.type.most) {
      reject<std::overflow_error>("a value of {} does not fit {}", name_of(one.origin),
                                  one.type.name());
    }
  }
  out.try_narrowing(in.count);
}

template <class T>
T divide(op does, T a, T b) {
  if (does == op::truncating_divide) return a / b;
  const T quotient = floor_quotient(a, b);
  return does == op::modulo ? (a % b) + (quotient != a / b ? b : 0) : quotient;
}

void date_part(op does, const operands& in, vec& out) {
  const std::int64_t* const days = in.a->narrow();
  std::int64_t* const to = out.write<std::int64_t>();
  if (in.a->low >= -sheaf_epoch_days() && in.a->high < 1 << 28) {
    out.compute([days, to, count = in.count, of_year = does == op::year] {
      SHEAF_INDEPENDENT
      for (int j = 0; j < count; ++j) {
        std::uint32_t year = 0;
        std::uint32_t month = 0;
        std::uint32_t day = 0;
        sheaf_near_date(static_cast<std::uint32_t>(days[j] + sheaf_epoch_days()), &year, &month,
                        &day);
        to[j] = of_year ? year : month;
      }
    });
  } else {
    std::transform(days, days + in.count, to, [does](std::int64_t one) {
      const civil_date date(one);
      return does == op::year ? date.year : date.month;
    });
  }
  out.clear_nulls(held_as::whole, in.count);
  out.measure(in.count);
}

/// By one positive divisor, where a quotient of doubles is within 1 of the true one, and the
/// remainder then shows which way.
bool try_constant_divisor(const step& one, const operands& in, vec& out) {
  const vec& a = *in.a;
  const std::int64_t divisor = in.b->low;
  if (a.is_broad() || in.b->is_broad() || divisor != in.b->high || divisor <= 0 ||
      (one.does == op::truncating_divide && a.low < 0)) {
    return false;
  }
  const wide largest = std::max(-wide{a.low}, wide{a.high});
  if (largest + divisor > INT64_MAX / 2 || largest > wide{divisor} << 50) return false;
  out.compute([=, to = out.write<std::int64_t>(), x = a.narrow(), n = in.count,
               remainder = one.does == op::modulo] {
    const double inverse = 1 / static_cast<double>(divisor);
    SHEAF_INDEPENDENT
    for (int j = 0; j < n; ++j) {
      const auto guess = static_cast<std::int64_t>(std::floor(static_cast<double>(x[j]) * inverse));
      const std::int64_t rest = x[j] - (guess * divisor);
      const std::int64_t error = (rest >> 63) - ((divisor - 1 - rest) >> 63);
      to[j] = remainder ? rest - (error * divisor) : guess + error;
    }
  });
  out.clear_nulls(held_as::whole, in.count);
  out.measure(in.count);
  return out.lies_within(one.type, in.count);
}

/// A divisor of 0 gives null.
void divide_all(const step& one, const operands& in, vec& out) {
  if (try_constant_divisor(one, in, out)) return;
  const vec& a = *in.a;
  const vec& b = *in.b;
  if (b.is_broad() || (b.low <= 0 && b.high >= 0)) {
    const std::uint8_t* const before = out.valid;
    std::uint8_t* const valid = out.write_validity();
    for (int j = 0; j < in.count; ++j) {
      valid[j] = b.whole_at(j) != 0 && (before == nullptr || before[j] != 0) ? 1 : 0;
    }
  }
  const bool narrow = !a.is_broad() && !b.is_broad() && a.low > INT64_MIN;
  checked(one, in, out, [&](int j, wide& result) {
    result = narrow ? divide(one.does, a.narrow()[j], b.narrow()[j])
                    : divide(one.does, a.whole_at(j), b.whole_at(j));
    return true;
  });
}

}  // namespace

void compute_whole(const step& one, const operands& in, vec& out) {
  const vec& a = *in.a;
  const auto with = [&](auto fast, auto slow) {
    if (try_narrow(one, in, out, fast)) return;
    checked(one, in, out,
            [&](int j, wide& result) { return !slow(a.whole_at(j), in.b->whole_at(j), &result); });
  };
  switch (one.does) {
    case op::add: {
      with(std::plus<>{}, [](wide x, wide y, wide* z) { return __builtin_add_overflow(x, y, z); });
      return;
    }
    case op::subtract: {
      with(std::minus<>{}, [](wide x, wide y, wide* z) { return __builtin_sub_overflow(x, y, z); });
      return;
    }
    case op::multiply: {
      with(std::multiplies<>{},
           [](wide x, wide y, wide* z) { return __builtin_mul_overflow(x, y, z); });
      return;
    }
    case op::retype:
      if (!a.is_broad() && a.low >= one.type.least && a.high <= one.type.most) {
        out.borrow(a);
        return;
      }
      checked(one, in, out, [&](int j, wide& result) {
        result = a.whole_at(j);
        return true;
      });
      return;
    case op::to_whole: {
      checked(one, in, out, [&](int j, wide& result) {
        const double x = a.values<double>()[j];
        if (std::abs(x) < 0x1p100) result = static_cast<wide>(x);
        return std::abs(x) < 0x1p100;
      });
      return;
    }
    case op::year:
    case op::month: {
      date_part(one.does, in, out);
      return;
    }
    default: {
      divide_all(one, in, out);
      return;
    }
  }
}

}  // namespace sheaf::detail
