// Floating-point functions that have one right answer.
#include <algorithm>
#include <climits>

#include "formulas.hpp"

namespace sheaf::verify {
namespace {

builtin operator_row(const char* name, const char* text, formula result) {
  builtin made{name, "T:TT", exact_everywhere, {std::move(result)}};
  made.opencl = made.cuda = spelled(text);
  return made;
}

builtin row(const char* name, std::string_view signature, std::vector<formula> results,
            quirks own = {}) {
  return {name, signature, exact_everywhere, std::move(results), reals, own};
}

/// Scaling by more than this leaves any type's range all the same.
long bounded(long exponent) { return std::clamp(exponent, -5000L, 5000L); }

int exact_ldexp(mpfr_ptr result, mpfr_srcptr x, long exponent, mpfr_rnd_t rounding) {
  return mpfr_mul_2si(result, x, bounded(exponent), rounding);
}

formula scaled() {
  return {.screen =
              [](const call& at) {
                return std::ldexp(at.x(), static_cast<int>(bounded(static_cast<long>(at.y()))));
              },
          .exact = exactly<exact_ldexp>,
          .host =
              [](const call& at) {
                return on_host(at, [&](auto x, auto, auto) {
                  return std::ldexp(x, static_cast<int>(at.y()));
                });
              }};
}

int exact_logb(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  if (mpfr_regular_p(x) != 0) return mpfr_set_si(result, mpfr_get_exp(x) - 1, rounding);
  mpfr_abs(result, x, rounding);
  return mpfr_log2(result, result, rounding);
}

formula integer_logb() {
  return {.screen = [](const call& at) -> wide {
            if (at.x() == 0) return INT_MIN;
            return std::isfinite(at.x()) ? std::logb(at.x()) : INT_MAX;
          },
          .host =
              [](const call& at) {
                return on_host(at, [](auto x, auto, auto) { return std::ilogb(x); });
              },
          .also_allows =
              [](const call& at, wide, wide actual) {
                return (at.x() == 0 && actual == -INT_MAX) ||
                       (std::isnan(at.x()) && actual == INT_MIN);
              }};
}

int exact_mantissa(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  mpfr_exp_t exponent = 0;
  return mpfr_frexp(&exponent, result, x, rounding);
}

template <class T>
std::pair<T, int> split_exponent(T x) {
  int exponent = 0;
  const T mantissa = std::frexp(x, &exponent);
  return {mantissa, exponent};
}

formula exponent_part() {
  return {
      .screen = [](const call& at) -> wide {
        return std::isfinite(at.x()) ? split_exponent(at.x()).second : 0;
      },
      .host =
          [](const call& at) {
            return on_host(at, [](auto x, auto, auto) { return split_exponent(x).second; });
          },
      .also_allows = [](const call& at, wide,
                        wide) { return at.rules != standard::opencl && !std::isfinite(at.x()); }};
}

template <class T>
std::pair<T, T> split_whole(T x) {
  T whole = 0;
  const T fraction = std::modf(x, &whole);
  return {fraction, whole};
}

/// The distance from the floor, which stays below 1.
formula above_floor() {
  static constexpr auto below_one = [](const call& at) -> wide {
    return 1 - (about(at.type).epsilon / 2);
  };
  static constexpr auto estimate = [](const call& at) -> wide {
    if (at.x() == 0 || std::isnan(at.x())) return at.x();
    if (std::isinf(at.x())) return std::copysign(0.0L, at.x());
    return std::min(at.x() - std::floor(at.x()), below_one(at));
  };
  return {.screen = estimate, .exact = [](const call& at) -> truth {
            if (!std::isnormal(at.x()) || estimate(at) == below_one(at)) return {estimate(at)};
            return exactly<mpfr_sub>({.values = {at.x(), std::floor(at.x())}});
          }};
}

template <class T>
std::pair<T, int> split_quotient(T x, T y) {
  int quotient = 0;
  const T rest = std::remquo(x, y, &quotient);
  return {rest, quotient};
}

/// OpenCL gives the quotient's sign and 7 low bits, and C only 3.
formula low_quotient() {
  return {.screen = [](const call& at) -> wide {
            long quotient = 0;
            big_float rest;
            mpfr_remquo(rest, &quotient, big_float(at.x()), big_float(at.y()), MPFR_RNDN);
            return mpfr_nan_p(rest) != 0 ? 0 : static_cast<wide>(quotient % 128);
          },
          .host =
              [](const call& at) {
                return on_host(at,
                               [](auto x, auto y, auto) { return split_quotient(x, y).second; });
              },
          .also_allows =
              [](const call& at, wide expected, wide actual) {
                const bool is_opencl = at.rules == standard::opencl;
                if (!std::isfinite(at.x()) || std::isnan(at.y()) || at.y() == 0) return !is_opencl;
                const bool negative = std::signbit(at.x()) != std::signbit(at.y());
                return (actual == 0 || (actual < 0) == negative) &&
                       static_cast<long>(actual - expected) % (is_opencl ? 128 : 8) == 0;
              }};
}

formula next_value() {
  return {.screen = [](const call& at) -> wide {
            if (std::isunordered(at.x(), at.y())) return at.x() + at.y();
            if (at.x() == at.y()) return at.y();
            // Ranks count both zeros, and a step doesn't.
            const wide from = at.x() == 0 ? std::copysign(0.0L, at.y()) : at.x();
            const bits rank = rank_of(at.type, bits_of(at.type, from));
            return value_of(at.type, at_rank(at.type, at.y() > from ? rank + 1 : rank - 1));
          },
          .host =
              [](const call& at) {
                return on_host(at, [](auto x, auto y, auto) { return std::nextafter(x, y); });
              },
          .also_allows =
              [](const call& at, wide expected, wide actual) {
                return at.flushes && at.x() == 0 && std::islessgreater(expected, 0) &&
                       actual == std::copysign(about(at.type).least_normal, expected);
              }};
}

/// Whether `actual` is the product, rounded, plus the addend, rounded.
bool is_unfused(const call& at, wide, wide actual) {
  const auto rounded = [&](truth exact) {
    return value_of(at.type, bits_of(at.type, exact.value));
  };
  const auto is_sum_with = [&](wide product) {
    const wide sum = rounded(exactly<mpfr_add>({.values = {product, at.z()}}));
    if (std::isnan(sum)) return std::isnan(actual);
    if (at.flushes && actual == 0) return std::fabs(sum) < about(at.type).least_normal;
    return actual == sum && std::signbit(actual) == std::signbit(sum);
  };
  const wide product = rounded(exactly<mpfr_mul>(at));
  const bool flushable = at.flushes && std::fabs(product) < about(at.type).least_normal;
  return is_sum_with(product) || (flushable && is_sum_with(0));
}

constexpr auto larger_size = [](wide x, wide y) {
  if (std::fabs(x) > std::fabs(y)) return x;
  return std::fabs(y) > std::fabs(x) ? y : std::fmax(x, y);
};
constexpr auto smaller_size = [](wide x, wide y) {
  if (std::fabs(x) < std::fabs(y)) return x;
  return std::fabs(y) < std::fabs(x) ? y : std::fmin(x, y);
};

}  // namespace

std::vector<builtin> exact_functions() {
  constexpr quirks either_zero{.either_zero = true};
  const formula fused = hosted<mpfr_fma>(SHEAF_STD(fma));
  const formula floor = hosted<mpfr_rint_floor>(SHEAF_STD(floor));
  const formula remainder = hosted<mpfr_remainder>(SHEAF_STD(remainder));
  return {
      operator_row("add", "{0} + {1}", hosted<mpfr_add>([](auto x, auto y) { return x + y; })),
      operator_row("subtract", "{0} - {1}", hosted<mpfr_sub>([](auto x, auto y) { return x - y; })),
      operator_row("multiply", "{0} * {1}", hosted<mpfr_mul>([](auto x, auto y) { return x * y; })),
      row("fma", "T:TTT", {fused}),
      {"mad",
       "T:TTT",
       {0, infinity},
       {allowing(with_host(fused, nullptr), is_unfused)},
       reals,
       {.fixed = nullptr}},
      row("ceil", "T:T", {hosted<mpfr_rint_ceil>(SHEAF_STD(ceil))}),
      row("floor", "T:T", {floor}),
      row("rint", "T:T", {hosted<mpfr_rint_roundeven>(SHEAF_STD(rint))}),
      row("round", "T:T", {hosted<mpfr_rint_round>(SHEAF_STD(round))}),
      row("trunc", "T:T", {hosted<mpfr_rint_trunc>(SHEAF_STD(trunc))}),
      row("fdim", "T:TT", {hosted<mpfr_dim>(SHEAF_STD(fdim))}),
      row("ldexp", "T:Ti", {scaled()}),
      row("fmod", "T:TT", {hosted<mpfr_fmod>(SHEAF_STD(fmod))}),
      row("remainder", "T:TT", {remainder}),
      row("remquo", "Ti:TT",
          {hosted<mpfr_remainder>([](auto x, auto y) { return split_quotient(x, y).first; }),
           low_quotient()}),
      row("modf", "TT:T",
          {hosted<mpfr_frac>([](auto x) { return split_whole(x).first; }),
           hosted<mpfr_rint_trunc>([](auto x) { return split_whole(x).second; })}),
      {"fract", "TT:T", {}, {above_floor(), floor}},
      row("frexp", "Ti:T",
          {hosted<exact_mantissa>([](auto x) { return split_exponent(x).first; }),
           exponent_part()}),
      row("ilogb", "i:T", {integer_logb()}),
      row("logb", "T:T", {hosted<exact_logb>(SHEAF_STD(logb))}),
      row("fabs", "T:T", {hosted<mpfr_abs>(SHEAF_STD(fabs))}),
      row("copysign", "T:TT", {hosted<mpfr_copysign>(SHEAF_STD(copysign))}),
      row("fmin", "T:TT", {hosted<mpfr_min>(SHEAF_STD(fmin))}, either_zero),
      row("fmax", "T:TT", {hosted<mpfr_max>(SHEAF_STD(fmax))}, either_zero),
      {"minmag", "T:TT", {}, {plain(smaller_size)}, reals, either_zero},
      {"maxmag", "T:TT", {}, {plain(larger_size)}, reals, either_zero},
      row("nextafter", "T:TT", {next_value()}),
      {"nan", "T:U", {}, {{.screen = [](const call&) -> wide { return NAN; }}}},
  };
}

}  // namespace sheaf::verify
