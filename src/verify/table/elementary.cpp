// Functions whose results may be some ulps off.
#include <numbers>

#include "../reference/sweeps.hpp"
#include "formulas.hpp"

namespace sheaf::verify {
namespace {

template <class T>
constexpr T pi = std::numbers::pi_v<T>;
constexpr double absent = limits::absent;
constexpr wide not_a_number = std::numeric_limits<wide>::quiet_NaN();

// These reduce the argument exactly, so that zeros and poles are exact too.
constexpr auto sin_pi = []<class T>(T x) -> T {
  const T nearest = std::rint(x);
  if (x == nearest) return x * 0;
  const T sine = std::sin(pi<T> * (x - nearest));
  return std::rint(nearest / 2) * 2 == nearest ? sine : -sine;
};
constexpr auto cos_pi = []<class T>(T x) -> T {
  return sin_pi(T{0.5} - std::fabs(x - (2 * std::rint(x / 2))));
};
constexpr auto tan_pi = [](auto x) { return sin_pi(x) / cos_pi(x); };

constexpr auto exp_10 = []<class T>(T x) -> T {
  if constexpr (sizeof(T) == sizeof(float)) return exp10f(x);
  if constexpr (sizeof(T) == sizeof(double)) return exp10(x);
  if constexpr (sizeof(T) > sizeof(double)) return exp10l(x);
};

/// The logarithm, and the sign.
template <class T>
std::pair<T, int> log_gamma(T x) {
  int sign = 0;
  T value = 0;
  if constexpr (sizeof(T) == sizeof(float)) value = lgammaf_r(x, &sign);
  if constexpr (sizeof(T) == sizeof(double)) value = lgamma_r(x, &sign);
  if constexpr (sizeof(T) > sizeof(double)) value = lgammal_r(x, &sign);
  return {value, sign};
}

int exact_log_gamma(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  int sign = 0;
  return mpfr_lgamma(result, &sign, x, rounding);
}

bool is_pole(wide x) { return x <= 0 && x == std::floor(x); }

formula gamma_sign() {
  return {.screen = [](const call& at) -> wide {
            if (is_pole(at.x())) return 0;
            return at.x() < 0 && std::fmod(std::floor(at.x()), 2) != 0 ? -1 : 1;
          },
          .host =
              [](const call& at) {
                return on_host(at, [](auto x, auto, auto) { return log_gamma(x).second; });
              },
          .also_allows =
              [](const call& at, wide, wide) {
                return !std::isfinite(at.x()) || (is_pole(at.x()) && at.rules != standard::opencl);
              }};
}

/// MPFR's has +infinity at −0, where IEEE 754 has −infinity.
int exact_rsqrt(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  if (mpfr_zero_p(x) != 0) return mpfr_ui_div(result, 1, x, rounding);
  return mpfr_rec_sqrt(result, x, rounding);
}

int exact_recip(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  return mpfr_ui_div(result, 1, x, rounding);
}

/// MPFR 4.2.0's has 1 for powr(1, NaN).
int exact_powr(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding) {
  if (mpfr_nan_p(y) != 0) return mpfr_set(result, y, rounding);
  return mpfr_powr(result, x, y, rounding);
}

constexpr auto pow_r = [](wide x, wide y) -> wide {
  const bool no_limit = ((x == 0 || std::isinf(x)) && y == 0) || (x == 1 && std::isinf(y));
  if (x < 0 || std::isunordered(x, y) || no_limit) return not_a_number;
  return std::pow(std::fabs(x), y);
};

constexpr auto root_n = [](wide x, wide n) -> wide {
  const bool odd = std::fmod(n, 2) != 0;
  if (n == 0 || (x < 0 && !odd)) return not_a_number;
  const wide size = std::fabs(x);
  wide root = std::pow(size, 1 / n);
  // The logarithm of a large argument magnifies the rounding of 1 / n.
  if (std::isnormal(size)) root += root * (std::fma(-n, 1 / n, 1.0L) / n) * std::log(size);
  return odd ? std::copysign(root, x) : root;
};

template <class T>
std::pair<T, T> sine_and_cosine(T x) {
  std::pair<T, T> results;
  if constexpr (sizeof(T) == sizeof(float)) sincosf(x, &results.first, &results.second);
  if constexpr (sizeof(T) == sizeof(double)) sincos(x, &results.first, &results.second);
  return results;
}

/// One of the two results of sincos.
template <int Which>
formula half_of_sincos(formula single) {
  single.sweep = vector_sweep(Which == 0 ? "sin" : "cos");
  return with_host(single, [](const call& at) {
    return on_host(at, [](auto x, auto, auto) { return std::get<Which>(sine_and_cosine(x)); });
  });
}

constexpr quirks free_at_zero{.fixed = [](const call& at, wide expected) {
  return at.x() != 0 && usual_edges(at, expected);
}};
constexpr quirks power{.fixed = [](const call& at, wide expected) {
  return at.x() == 1 || usual_edges(at, expected);
}};

std::vector<builtin> trigonometric() {
  const formula sine = hosted<mpfr_sin>(SHEAF_STD(sin));
  const formula cosine = hosted<mpfr_cos>(SHEAF_STD(cos));
  return {
      {"sin", "T:T", {4, 4, 2, 2}, {sine}},
      {"cos", "T:T", {4, 4, 2, 2}, {cosine}},
      {.name = "sincos",
       .signature = "TT:T",
       .ulps = {4, 4, 2, 2},
       .results = {half_of_sincos<0>(sine), half_of_sincos<1>(cosine)},
       .cuda = spelled("[&] {{ auto sine = {0}; sincos{f}({0}, &sine, {3}); return sine; }}()")},
      {"tan", "T:T", {5, 5, 4, 2}, {hosted<mpfr_tan>(SHEAF_STD(tan))}},
      {"asin", "T:T", {4, 4, 2, 2}, {hosted<mpfr_asin>(SHEAF_STD(asin))}},
      {"acos", "T:T", {4, 4, 2, 2}, {hosted<mpfr_acos>(SHEAF_STD(acos))}, reals, free_at_zero},
      {"atan", "T:T", {5, 5, 2, 2}, {hosted<mpfr_atan>(SHEAF_STD(atan))}},
      {"atan2", "T:TT", {6, 6, 3, 2}, {hosted<mpfr_atan2>(SHEAF_STD(atan2))}},
      {"sinpi", "T:T", {4, 4, 1, 2}, {derived<mpfr_sinpi>(sin_pi)}},
      {"cospi", "T:T", {4, 4, 1, 2}, {derived<mpfr_cospi>(cos_pi)}},
      {"tanpi", "T:T", {6, 6}, {derived<mpfr_tanpi>(tan_pi)}},
      {"asinpi", "T:T", {5, 5}, {derived<mpfr_asinpi>([]<class T>(T x) {
         return std::asin(x) / pi<T>;
       })}},
      {"acospi",
       "T:T",
       {5, 5},
       {derived<mpfr_acospi>([]<class T>(T x) { return std::acos(x) / pi<T>; })},
       reals,
       free_at_zero},
      {"atanpi", "T:T", {5, 5}, {derived<mpfr_atanpi>([]<class T>(T x) {
         return std::atan(x) / pi<T>;
       })}},
      {"atan2pi", "T:TT", {6, 6}, {derived<mpfr_atan2pi>([](wide y, wide x) {
         return std::atan2(y, x) / pi<wide>;
       })}},
      {"sinh", "T:T", {4, 4, 3, 2}, {hosted<mpfr_sinh>(SHEAF_STD(sinh))}},
      {"cosh", "T:T", {4, 4, 2, 1}, {hosted<mpfr_cosh>(SHEAF_STD(cosh))}},
      {"tanh", "T:T", {5, 5, 2, 1}, {hosted<mpfr_tanh>(SHEAF_STD(tanh))}},
      {"asinh", "T:T", {4, 4, 3, 3}, {hosted<mpfr_asinh>(SHEAF_STD(asinh))}},
      {"acosh", "T:T", {4, 4, 4, 3}, {hosted<mpfr_acosh>(SHEAF_STD(acosh))}},
      {"atanh", "T:T", {5, 5, 3, 2}, {hosted<mpfr_atanh>(SHEAF_STD(atanh))}},
  };
}

std::vector<builtin> powers() {
  const formula quotient = hosted<mpfr_div>([](auto x, auto y) { return x / y; });
  const formula root = hosted<mpfr_sqrt>(SHEAF_STD(sqrt));
  const formula log_of_gamma = hosted<exact_log_gamma>([](auto x) { return log_gamma(x).first; });
  const spelling slash = spelled("{0} / {1}");
  const spelling one_over = spelled("1 / {0}");
  const quirks rounded{.rounded_division = true};
  return {
      {"divide", "T:TT", {2.5, 0, 0, 0}, {quotient}, reals, {}, {}, slash, slash},
      {"recip",
       "T:T",
       {2.5, 0, 0, 0},
       {hosted<exact_recip>([](auto x) { return 1 / x; })},
       reals,
       {},
       {},
       one_over,
       one_over},
      {"sqrt", "T:T", {3, 0, 0, 0}, {root}},
      {"divide_cr", "T:TT", {}, {with_host(quotient, nullptr)}, only_float, rounded, {}, slash},
      {"sqrt_cr",
       "T:T",
       {},
       {with_host(root, nullptr)},
       only_float,
       rounded,
       {},
       spelled("sqrt({0})")},
      {"rsqrt", "T:T", {2, 2, 2, 1}, {derived<exact_rsqrt>([](auto x) {
         return 1 / std::sqrt(x);
       })}},
      {"cbrt", "T:T", {2, 2, 1, 1}, {hosted<mpfr_cbrt>(SHEAF_STD(cbrt))}},
      {"hypot", "T:TT", {4, 4, 3, 2}, {hosted<mpfr_hypot>(SHEAF_STD(hypot))}},
      {"exp", "T:T", {3, 3, 2, 1}, {hosted<mpfr_exp>(SHEAF_STD(exp))}},
      {"exp2", "T:T", {3, 3, 2, 1}, {hosted<mpfr_exp2>(SHEAF_STD(exp2))}},
      {"exp10", "T:T", {3, 3, 2, 1}, {hosted<mpfr_exp10>(exp_10)}, reals, free_at_zero},
      {"expm1", "T:T", {3, 3, 1, 1}, {hosted<mpfr_expm1>(SHEAF_STD(expm1))}},
      {"log", "T:T", {3, 3, 1, 1}, {hosted<mpfr_log>(SHEAF_STD(log))}},
      {"log2", "T:T", {3, 3, 1, 1}, {hosted<mpfr_log2>(SHEAF_STD(log2))}},
      {"log10", "T:T", {3, 3, 2, 1}, {hosted<mpfr_log10>(SHEAF_STD(log10))}},
      {"log1p", "T:T", {2, 2, 1, 1}, {hosted<mpfr_log1p>(SHEAF_STD(log1p))}},
      {"pow", "T:TT", {16, 16, 4, 2}, {hosted<mpfr_pow>(SHEAF_STD(pow))}, reals, power},
      {"pown", "T:Ti", {16, 16}, {derived<mpfr_pow_si>(SHEAF_STD(pow))}},
      {"powr", "T:TT", {16, 16}, {derived<exact_powr>(pow_r)}, reals, power},
      {"rootn", "T:Ti", {16, 16}, {derived<mpfr_rootn_si>(root_n)}},
      {"erf", "T:T", {16, 16, 2, 2}, {hosted<mpfr_erf>(SHEAF_STD(erf))}},
      {"erfc", "T:T", {16, 16, 4, 5}, {hosted<mpfr_erfc>(SHEAF_STD(erfc))}, reals, free_at_zero},
      {"tgamma", "T:T", {16, 16, 5, 10}, {hosted<mpfr_gamma>(SHEAF_STD(tgamma))}},
      {"lgamma", "T:T", {infinity, infinity, infinity, infinity}, {log_of_gamma}},
      {"lgamma_r", "Ti:T", {infinity, infinity, absent, absent}, {log_of_gamma, gamma_sign()}},
  };
}

}  // namespace

std::vector<builtin> elementary_functions() {
  std::vector<builtin> rows = powers();
  for (builtin& row : trigonometric()) rows.push_back(std::move(row));
  for (builtin& row : rows) {
    if (const auto faster = vector_sweep(row.name)) row.results[0].sweep = faster;
  }
  return rows;
}

}  // namespace sheaf::verify
