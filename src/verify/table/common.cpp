// OpenCL's common functions.
#include <algorithm>
#include <numbers>

#include "formulas.hpp"

namespace sheaf::verify {
namespace {

/// The ratio is irrational, and far more precise than any case needs.
template <bool ToDegrees>
int convert_angle(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  big_float ratio(0, 256);
  mpfr_const_pi(ratio, MPFR_RNDN);
  mpfr_div_ui(ratio, ratio, 180, MPFR_RNDN);
  return (ToDegrees ? mpfr_div : mpfr_mul)(result, x, ratio, rounding);
}

template <class T>
constexpr T degree = std::numbers::pi_v<T> / 180;

int exact_mix(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_srcptr part,
              mpfr_rnd_t rounding) {
  big_float gap(0, 2200);
  mpfr_sub(gap, y, x, MPFR_RNDN);
  return mpfr_fma(result, gap, part, x, rounding);
}

constexpr auto smooth_step = [](wide low, wide high, wide x) {
  const wide t = std::clamp((x - low) / (high - low), 0.0L, 1.0L);
  return t * t * (3 - (2 * t));
};

constexpr auto sign_of = []<class T>(T x) -> T {
  if (std::isnan(x)) return 0;
  return x == 0 ? x : std::copysign(T{1}, x);
};

}  // namespace

std::vector<builtin> common_functions() {
  const quirks finite{
      .defined = [](const call& at) { return std::isfinite(at.x()) && std::isfinite(at.y()); },
      .either_zero = true};
  const domain unit{.min = -1, .max = 1};
  const domain moderate{.min = -0x1p30, .max = 0x1p30};
  return {
      {"clamp",
       "T:TTT",
       {},
       {plain([](wide x, wide low, wide high) { return std::fmin(std::fmax(x, low), high); })},
       reals,
       {.defined = [](const call& at) { return at.y() <= at.z(); }, .either_zero = true}},
      {"min", "T:TT", {}, {plain([](wide x, wide y) { return std::min(x, y); })}, reals, finite},
      {"max", "T:TT", {}, {plain([](wide x, wide y) { return std::max(x, y); })}, reals, finite},
      {"degrees", "T:T", {2, 2}, {derived<convert_angle<true>>([]<class T>(T x) {
         return x / degree<T>;
       })}},
      {"radians", "T:T", {2, 2}, {derived<convert_angle<false>>([]<class T>(T x) {
         return x * degree<T>;
       })}},
      {"step", "T:TT", {}, {plain([](wide edge, wide x) { return x < edge ? 0 : 1; })}},
      {"sign", "T:T", {}, {plain(sign_of)}},
      // An absolute tolerance means something only for arguments of about 1.
      {"mix",
       "T:TTT",
       {0, infinity},
       {derived<exact_mix>([](wide x, wide y, wide part) { return x + ((y - x) * part); })},
       reals,
       {.fixed = nullptr, .float_tolerance = 1e-3},
       {unit, unit, {.min = 0, .max = 1}}},
      {"smoothstep",
       "T:TTT",
       {0, infinity},
       {plain(smooth_step)},
       reals,
       {.fixed = nullptr,
        .defined = [](const call& at) { return at.y() - at.x() >= about(at.type).least_normal; },
        .float_tolerance = 1e-5},
       {moderate}},
  };
}

}  // namespace sheaf::verify
