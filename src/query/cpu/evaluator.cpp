#include "evaluator.hpp"

#include <cmath>
#include <cstring>

#include "../state/rounding.hpp"

namespace sheaf::detail {
namespace {

/// A row is valid where both operands are.
void share_validity(const operands& in, vec& out) {
  const std::uint8_t* const a = in.a->valid;
  const std::uint8_t* const b = in.b != nullptr ? in.b->valid : nullptr;
  out.valid = a != nullptr ? a : b;
  if (a == nullptr || b == nullptr || a == b) return;
  out.compute([=, to = out.write_validity(), n = in.count] {
    SHEAF_INDEPENDENT
    for (int j = 0; j < n; ++j) to[j] = a[j] & b[j];
  });
}

/// Writes `row(j)` for each row, which is a double or a bool.
template <class Row>
void fill(vec& out, int count, Row row) {
  constexpr bool real = std::same_as<decltype(row(0)), double>;
  out.compute([=, to = out.write<std::conditional_t<real, double, std::int64_t>>()] {
    SHEAF_INDEPENDENT
    for (int j = 0; j < count; ++j) to[j] = row(j);
  });
  out.low = 0;
  out.high = 1;
  out.clear_nulls(real ? held_as::real : held_as::whole, count);
}

/// For a truth that is the same in all rows, with no nulls. Its bounds let later steps skip work
/// too.
void settle(vec& out, bool truth) {
  out.borrow((truth ? one_rows : zero_rows).data());
  out.low = out.high = truth ? 1 : 0;
}

bool is_settled(const vec& truths) { return truths.low == truths.high && truths.valid == nullptr; }

void fill_constant(const step& one, vec& out, int count) {
  const scalar& value = one.values[0];
  if (one.type.held() == held_as::text) {
    std::fill_n(out.write<text>(), count, text::of(value.bytes));
  } else if (one.type.held() == held_as::real) {
    std::fill_n(out.write<double>(), count, value.real);
  } else if (value.whole == static_cast<std::int64_t>(value.whole)) {
    out.low = out.high = static_cast<std::int64_t>(value.whole);
    std::fill_n(out.write<std::int64_t>(), count, out.low);
  } else {
    std::fill_n(out.write<wide>(), count, value.whole);
  }
  if (value.null) std::fill_n(out.write_validity(), count, 0);
}

void compute_real(op does, const operands& in, vec& out) {
  const double* const x = in.a->values<double>();
  const double* const y = in.b != nullptr ? in.b->values<double>() : x;
  const int n = in.count;
  switch (does) {
    case op::add: {
      fill(out, n, [=](int j) { return x[j] + y[j]; });
      return;
    }
    case op::subtract: {
      fill(out, n, [=](int j) { return x[j] - y[j]; });
      return;
    }
    case op::multiply: {
      fill(out, n, [=](int j) { return x[j] * y[j]; });
      return;
    }
    case op::divide: {
      fill(out, n, [=](int j) { return x[j] / y[j]; });
      return;
    }
    case op::abs: {
      fill(out, n, [=](int j) { return std::abs(x[j]); });
      return;
    }
    case op::sqrt: {
      fill(out, n, [=](int j) { return std::sqrt(x[j]); });
      return;
    }
    case op::floor: {
      fill(out, n, [=](int j) { return std::floor(x[j]); });
      return;
    }
    default: {
      fill(out, n, [=](int j) { return double{static_cast<float>(x[j])}; });
      return;
    }
  }
}

void to_real(int scale, const vec& a, vec& out, int count) {
  constexpr std::int64_t exact = std::int64_t{1} << 53;
  // One operation on exact doubles rounds once.
  if (!a.is_broad() && scale == 0) {
    fill(out, count, [x = a.narrow()](int j) { return static_cast<double>(x[j]); });
  } else if (!a.is_broad() && scale <= 22 && a.low >= -exact && a.high <= exact) {
    const auto unit = static_cast<double>(power_of_ten(scale));
    fill(out, count, [unit, x = a.narrow()](int j) { return static_cast<double>(x[j]) / unit; });
  } else {
    double* const to = out.write<double>();
    for (int j = 0; j < count; ++j) to[j] = rounded_ratio(a.whole_at(j), power_of_ten(scale), 0);
  }
}

template <class Compare>
void compare(held_as held, const operands& in, vec& out, Compare holds) {
  const auto as = [&]<class T>(const T* x) {
    fill(out, in.count, [=, y = in.b->values<T>()](int j) -> bool { return holds(x[j], y[j]); });
  };
  if (held == held_as::real) return as(in.a->values<double>());
  if (held == held_as::text) return as(in.a->values<text>());
  const vec& a = *in.a;
  const vec& b = *in.b;
  if (!a.is_broad() && !b.is_broad()) {
    const bool decided = a.high < b.low || a.low > b.high || (a.low == a.high && b.low == b.high);
    return decided && out.valid == nullptr ? settle(out, holds(a.low, b.low)) : as(a.narrow());
  }
  fill(out, in.count,
       [in, holds](int j) -> bool { return holds(in.a->whole_at(j), in.b->whole_at(j)); });
}

/// Three-valued: `decisive` in either operand decides, even beside a null.
void logic(std::int64_t decisive, const operands& in, vec& out) {
  const std::int64_t* const x = in.a->narrow();
  const std::int64_t* const y = in.b->narrow();
  out.valid = nullptr;
  if (in.a->valid != nullptr || in.b->valid != nullptr) {
    std::uint8_t* const valid = out.write_validity();
    for (int j = 0; j < in.count; ++j) {
      const bool has_x = in.a->is_valid(j);
      const bool has_y = in.b->is_valid(j);
      valid[j] = (has_x && (has_y || x[j] == decisive)) || (has_y && y[j] == decisive) ? 1 : 0;
    }
  }
  if (decisive == 0) {
    fill(out, in.count, [=](int j) { return x[j] & y[j]; });
    return;
  }
  fill(out, in.count, [=](int j) { return x[j] | y[j]; });
}

void choose(held_as held, const std::int64_t* condition, const vec& a, const vec& b, vec& out,
            int n) {
  const auto pick = [&]<class T>(T* to, const T* x, const T* y) {
    out.compute([=] {
      SHEAF_INDEPENDENT
      for (int j = 0; j < n; ++j) {
        const T yes = x[j];
        const T no = y[j];
        to[j] = condition[j] != 0 ? yes : no;
      }
    });
  };
  static constexpr auto all_valid = [] {
    std::array<std::uint8_t, vector_rows> ones{};
    ones.fill(1);
    return ones;
  }();
  out.valid = nullptr;
  if (a.valid != nullptr || b.valid != nullptr) {
    pick(out.write_validity(), a.valid != nullptr ? a.valid : all_valid.data(),
         b.valid != nullptr ? b.valid : all_valid.data());
    if (std::memchr(out.valid, 0, n) == nullptr) out.valid = nullptr;
  }
  if (held == held_as::text) {
    pick(out.write<text>(), a.values<text>(), b.values<text>());
    return;
  }
  if (held == held_as::real) {
    pick(out.write<double>(), a.values<double>(), b.values<double>());
    return;
  }
  if (a.is_broad() || b.is_broad()) {
    wide* const to = out.write<wide>();
    for (int j = 0; j < n; ++j) to[j] = (condition[j] != 0 ? a : b).whole_at(j);
    out.try_narrowing(n);
    return;
  }
  pick(out.write<std::int64_t>(), a.narrow(), b.narrow());
  out.low = std::min(a.low, b.low);
  out.high = std::max(a.high, b.high);
}

}  // namespace

evaluator::evaluator(const program& steps, isa set) : steps_(steps) {
  values_.reserve(steps.size());
  for (int k = 0; k < steps.size(); ++k) {
    const auto is_fixed = [this](int operand) { return operand == no_step || fixed_[operand]; };
    fixed_.push_back(steps[k].does != op::input && std::ranges::all_of(steps[k].in, is_fixed) &&
                     is_fixed(steps[k].guard));
    values_.emplace_back(set);
    if (steps[k].does == op::is_in)
      members_.try_emplace(&steps[k], steps[steps[k].in[0]].type.held(), steps[k].values);
  }
}

void evaluator::compute(const step& one, vec& out, int count) const {
  if (one.does == op::constant) {
    fill_constant(one, out, count);
    return;
  }
  const auto at = [this](int number) { return number != no_step ? &values_[number] : nullptr; };
  const operands in{&values_[one.in[0]], at(one.in[1]), at(one.guard), count};
  const vec& a = *in.a;
  const data_type& from = steps_[one.in[0]].type;
  switch (one.does) {
    case op::both: {
      logic(0, in, out);
      return;
    }
    case op::either: {
      logic(1, in, out);
      return;
    }
    case op::choose:
      if (is_settled(a)) {
        out.borrow(values_[one.in[a.low != 0 ? 1 : 2]]);
        return;
      }
      choose(one.type.held(), a.narrow(), values_[one.in[1]], values_[one.in[2]], out, count);
      return;
    case op::is_null:
      out.valid = nullptr;
      if (a.valid == nullptr) {
        settle(out, false);
        return;
      }
      fill(out, count, [valid = a.valid](int j) { return valid[j] == 0; });
      return;
    default:
      break;
  }
  share_validity(in, out);
  switch (one.does) {
    case op::less: {
      compare(from.held(), in, out, std::less<>{});
      return;
    }
    case op::less_equal: {
      compare(from.held(), in, out, std::less_equal<>{});
      return;
    }
    case op::equal: {
      compare(from.held(), in, out, std::equal_to<>{});
      return;
    }
    case op::is_in: {
      members_.at(&one).find(a, count, out);
      return;
    }
    case op::to_real: {
      to_real(from.scale, a, out, count);
      return;
    }
    default:
      break;
  }
  if (one.type.held() == held_as::whole) {
    compute_whole(one, in, out);
    return;
  }
  one.does == op::retype ? out.borrow(a) : compute_real(one.does, in, out);
}

}  // namespace sheaf::detail
