#include "builder.hpp"

#include <algorithm>
#include <cmath>

#include "../../columns/reject.hpp"

namespace sheaf::detail {
namespace {

/// For values on the way, which only have to fit 128 bits.
data_type unbounded() {
  data_type type = data_type::decimal(0);
  type.most = static_cast<wide>(~unsigned_wide{} >> 1);
  type.least = -type.most;
  return type;
}

bool is_exact(const data_type& type) {
  return type.is == kind::integer || type.is == kind::decimal || type.is == kind::boolean;
}

/// Rounded once.
double to_real(wide value, int scale) {
  return scale == 0 ? static_cast<double>(value) : std::stod(fmt::format("{}e-{}", value, scale));
}

data_type with_tick(std::string prefix, std::int64_t tick, std::string_view suffix = "") {
  if (tick >= 1'000'000'000) {
    prefix += 's';
  } else if (tick >= 1'000'000) {
    prefix += 'm';
  } else {
    prefix += tick >= 1000 ? 'u' : 'n';
  }
  return type_of(prefix.append(suffix));
}

/// How many of `to`'s units make one of `from`'s. `to` is at least as fine.
wide units_per(const data_type& from, const data_type& to) {
  return from.tick != 0 ? from.tick / to.tick : power_of_ten(to.scale - from.scale);
}

/// `value * times / per` as a whole number. Where that is too large, or must be exact and isn't,
/// it is one that no row has.
wide bound_for(wide value, wide times, wide per, bool exact, bool rounds_up) {
  wide product = 0;
  if (__builtin_mul_overflow(value, times, &product))
    return value < 0 ? unbounded().least : unbounded().most;
  const wide rest = product % per;
  if (exact && rest != 0) return unbounded().most;
  return (product / per) + (rounds_up ? int{rest > 0} : -int{rest < 0});
}

bool is_utc(std::string_view zone) {
  return zone.empty() || zone == "UTC" || zone == "Etc/UTC" || zone == "+00:00";
}

}  // namespace

void builder::mismatch(int a, int b) const {
  reject("{} is not defined for {}{}", origin ? origin->to_string() : "the operation",
         type(a).name(), b != no_step ? " and " + type(b).name() : "");
}

int builder::constant(const data_type& of, scalar value) {
  return steps_.add({.does = op::constant, .type = of, .values = {std::move(value)}});
}

int builder::whole(wide value) { return constant(unbounded(), {value}); }

int builder::emit(op does, data_type of, int a, int b, int c) {
  const bool guarded = can_overflow(does, of);
  return steps_.add({does, std::move(of), {a, b, c}, 0, {}, guarded ? guard : no_step, origin});
}

int builder::typed(int a, const data_type& like) {
  return type(a).is == kind::null ? constant(like, {.null = true}) : a;
}

int builder::scaled(int a, wide factor) {
  if (factor == 1) return a;
  wide product = 0;
  if (steps_[a].does == op::constant && !steps_[a].values[0].null &&
      !__builtin_mul_overflow(steps_[a].values[0].whole, factor, &product)) {
    return whole(product);
  }
  return emit(op::multiply, unbounded(), a, whole(factor));
}

int builder::real(int a) {
  a = typed(a, type_of("g"));
  if (type(a).is == kind::real) return a;
  if (!is_exact(type(a))) mismatch(a);
  if (steps_[a].does == op::constant && !steps_[a].values[0].null)
    return constant(type_of("g"), {.real = to_real(steps_[a].values[0].whole, type(a).scale)});
  return emit(op::to_real, type_of("g"), a);
}

int builder::boolean(int a) {
  a = typed(a, type_of("b"));
  if (type(a).is != kind::boolean) mismatch(a);
  return a;
}

data_type builder::integer_type(int a, int b) const {
  const auto never_negative = [this](int k) {
    return type(k).least == 0 || (steps_[k].does == op::constant && steps_[k].values[0].whole >= 0);
  };
  const bool needs_all_bits = !type(a).is_narrow() || !type(b).is_narrow();
  return type_of(needs_all_bits && never_negative(a) && never_negative(b) ? "L" : "l");
}

data_type builder::common_type(int a, int b) const {
  const data_type& x = type(a);
  const data_type& y = type(b);
  if (x == y || y.is == kind::null) return x;
  if (x.is == kind::null) return y;
  if (x.held() == held_as::text && y.held() == held_as::text) return type_of("z");
  if (is_exact(x) && is_exact(y)) {
    const bool decimal = x.is == kind::decimal || y.is == kind::decimal;
    return decimal ? data_type::decimal(std::max(x.scale, y.scale)) : integer_type(a, b);
  }
  if ((x.is == kind::real || is_exact(x)) && (y.is == kind::real || is_exact(y)))
    return type_of("g");
  const std::int64_t tick = std::min(x.tick, y.tick);
  if (x.is == kind::duration && y.is == kind::duration) return with_tick("tD", tick);
  if (x.is == kind::date && y.is == kind::date) return type_of("tdm");
  // A time without a zone could be any instant.
  if (!x.is_instant() || !y.is_instant() || x.time_zone().empty() != y.time_zone().empty())
    mismatch(a, b);
  return with_tick("ts", tick, fmt::format(":{}", x.time_zone()));
}

std::pair<int, int> builder::unified(int a, int b) {
  const data_type both = common_type(a, b);
  const auto convert = [&](int k) {
    k = typed(k, both);
    if (both.held() == held_as::whole) return scaled(k, units_per(type(k), both));
    return both.held() == held_as::real ? real(k) : k;
  };
  const int first = convert(a);
  return {first, convert(b)};
}

int builder::time_arithmetic(op does, int a, int b) {
  const data_type x = type(a);
  const data_type y = type(b);
  if (does == op::multiply && x.is == kind::duration && y.is == kind::integer)
    return emit(does, x, a, b);
  if (does == op::multiply && y.is == kind::duration && x.is == kind::integer)
    return emit(does, y, a, b);
  const bool allowed = does == op::add
                           ? !(x.is_instant() && y.is_instant())
                           : does == op::subtract && (x.is_instant() || !y.is_instant());
  if (!allowed || x.tick == 0 || y.tick == 0) mismatch(a, b);

  const std::int64_t tick = std::min(x.tick, y.tick);
  if (x.is_instant() == y.is_instant()) common_type(a, b);
  const data_type result =
      x.is_instant() == y.is_instant()
          ? with_tick("tD", tick)
          : with_tick("ts", tick, fmt::format(":{}{}", x.time_zone(), y.time_zone()));
  const int first = scaled(a, units_per(x, result));
  return emit(does, result, first, scaled(b, units_per(y, result)));
}

int builder::arithmetic(op does, int a, int b) {
  a = typed(a, type(b).is == kind::null ? type_of("l") : data_type(type(b)));
  b = typed(b, data_type(type(a)));
  if (type(a).tick != 0 || type(b).tick != 0) return time_arithmetic(does, a, b);
  data_type result = common_type(a, b);
  const bool of_integers = does == op::floor_divide || does == op::modulo;
  if (result.held() == held_as::text ||
      (of_integers && (result.is == kind::real || result.is == kind::decimal))) {
    mismatch(a, b);
  }
  if (result.is == kind::real || does == op::divide) {
    const int first = real(a);
    return emit(does, type_of("g"), first, real(b));
  }
  if (result.is != kind::decimal) return emit(does, integer_type(a, b), a, b);
  if (does != op::multiply) {
    const auto [x, y] = unified(a, b);
    return emit(does, data_type::decimal(result.scale), x, y);
  }
  const int scale = type(a).scale + type(b).scale;
  if (scale > most_decimal_digits) mismatch(a, b);
  return emit(does, data_type::decimal(scale), a, b);
}

int builder::compare(op does, int a, int b) {
  const data_type both = common_type(a, b);
  const auto is_known = [this](int k) {
    return steps_[k].does == op::constant && !steps_[k].values[0].null;
  };
  if (both.held() == held_as::whole && type(a).is != kind::null && type(b).is != kind::null) {
    // Only the constant changes its units, so no row is scaled, and none can overflow.
    const auto bound = [&](int known, int other, bool rounds_up) {
      return whole(bound_for(steps_[known].values[0].whole, units_per(type(known), both),
                             units_per(type(other), both), does == op::equal, rounds_up));
    };
    if (is_known(b)) return emit(does, type_of("b"), a, bound(b, a, does == op::less));
    if (is_known(a)) return emit(does, type_of("b"), bound(a, b, does == op::less_equal), b);
  }
  const auto [x, y] = unified(a, b);
  return emit(does, type_of("b"), x, y);
}

int builder::compare_reversed(op does, int a, int b) {
  common_type(a, b);  // Its error names the types as they were written.
  return compare(does, b, a);
}

int builder::logic(op does, int a, int b) {
  const int first = boolean(a);
  return emit(does, type_of("b"), first, boolean(b));
}

int builder::choose(int condition, int a, int b) {
  const data_type result = common_type(a, b);
  const auto [x, y] = unified(a, b);
  if (type(x) == result && type(y) == result && type(x).most == result.most &&
      type(y).most == result.most) {
    return emit(op::choose, result, boolean(condition), x, y);
  }
  if (result.held() != held_as::whole) return emit(op::choose, result, boolean(condition), x, y);
  return emit(op::retype, result, emit(op::choose, unbounded(), boolean(condition), x, y));
}

int builder::negate(int a) {
  if (type(a).is == kind::real)
    return emit(op::multiply, type(a), a, constant(type_of("g"), {.real = -1}));
  if (type(a).is != kind::duration && !type(a).is_number()) mismatch(a);
  return emit(op::subtract, type(a).is == kind::integer ? type_of("l") : data_type(type(a)),
              whole(0), a);
}

int builder::abs(int a) {
  if (type(a).is == kind::real) return emit(op::abs, type(a), a);
  if (type(a).is == kind::integer && type(a).least == 0) return a;
  const int negative = negate(a);
  const int below = emit(op::less, type_of("b"), a, whole(0));
  return emit(op::choose, type(negative), below, negative, a);
}

int builder::floor(int a) {
  if (!type(a).is_number()) mismatch(a);
  if (type(a).is == kind::real) return emit(op::floor, type(a), a);
  if (type(a).is == kind::integer) return a;
  return rescale(a, 1, power_of_ten(type(a).scale), op::floor_divide, data_type::decimal(0));
}

int builder::rescale(int a, wide from_unit, wide to_unit, op rounding, const data_type& to) {
  if (from_unit >= to_unit) return emit(op::retype, to, scaled(a, from_unit / to_unit));
  return emit(rounding, to, a, whole(to_unit / from_unit));
}

void builder::expect_calendar(int a) const {
  if (!type(a).is_instant() || !is_utc(type(a).time_zone())) mismatch(a);
}

int builder::date_part(op does, int a) {
  expect_calendar(a);
  const int days = rescale(a, type(a).tick, nanoseconds_per_day, op::floor_divide, type_of("l"));
  return emit(does, type_of("l"), days);
}

int builder::cast(int a, const data_type& to) {
  const data_type from = type(a);
  if (from == to || from.is == kind::null) return typed(a, to);
  if (to.is == kind::real) return emit(to.bytes == 4 ? op::to_float32 : op::retype, to, real(a));
  if (to.is == kind::boolean && from.is_number()) {
    return negation(compare(op::equal, a, constant(type_of("l"), {0})));
  }
  if (from.is == kind::real && to.is == kind::integer) return emit(op::to_whole, to, a);
  if (is_exact(from) && is_exact(to)) {
    return rescale(a, power_of_ten(to.scale), power_of_ten(from.scale), op::truncating_divide, to);
  }
  if ((from.is_instant() && to.is_instant() && is_utc(from.time_zone())) ||
      (from.is == kind::duration && to.is == kind::duration)) {
    const std::int64_t whole_tick = to.is == kind::date ? nanoseconds_per_day : to.tick;
    const int rounded = rescale(a, from.tick, whole_tick, op::floor_divide, unbounded());
    return rescale(rounded, whole_tick, to.tick, op::floor_divide, to);
  }
  const bool of_ticks =
      (from.tick != 0 && to.is == kind::integer) || (from.is == kind::integer && to.tick != 0);
  if (!of_ticks && (from.is != kind::string || to.is != kind::binary)) mismatch(a);
  return emit(op::retype, to, a);
}

int builder::is_in(int a, std::span<const expr> members) {
  // The finest type among them all, found with one null for each type.
  int widest = constant(type(a), {.null = true});
  const data_type* last = nullptr;
  for (const expr& member : members) {
    if (!member.node().is_literal()) reject("is_in takes literals, not {}", member.to_string());
    if (last != nullptr && *last == member.node().type) continue;
    last = &member.node().type;
    const int like = constant(member.node().type, {.null = true});
    widest = constant(common_type(widest, like), {.null = true});
  }
  const data_type both = type(widest);
  step made{op::is_in, type_of("b"), {unified(a, widest).first, no_step, no_step}};
  for (const expr& member : members) {
    const data_type& of = member.node().type;
    scalar value = member.node().value;
    if (both.is == kind::real && is_exact(of)) value = {.real = to_real(value.whole, of.scale)};
    const bool fits = value.null || both.held() != held_as::whole ||
                      !__builtin_mul_overflow(value.whole, units_per(of, both), &value.whole);
    if (fits && !value.null && !std::isnan(value.real)) made.values.push_back(std::move(value));
  }
  std::ranges::sort(made.values, {},
                    [](const scalar& x) { return std::tie(x.whole, x.real, x.bytes); });
  return steps_.add(std::move(made));
}

}  // namespace sheaf::detail
