#include "mpfr.hpp"

#include <cmath>

namespace sheaf::verify {

big_float::big_float(wide value, mpfr_prec_t precision) {
  mpfr_init2(&number_, precision);
  // Most arguments are doubles, which MPFR reads much faster.
  const auto narrow = static_cast<double>(value);
  if (narrow == value) {
    mpfr_set_d(&number_, narrow, MPFR_RNDN);
  } else {
    mpfr_set_ld(&number_, value, MPFR_RNDN);
  }
  mpfr_setsign(&number_, &number_, std::signbit(value) ? 1 : 0, MPFR_RNDN);
}

truth to_truth(mpfr_ptr result, int ternary) {
  const wide sign = mpfr_signbit(result) != 0 ? -1 : 1;
  // All that is far outside a double's range is alike, but is neither zero nor infinite.
  constexpr int far = 4000;
  if (mpfr_regular_p(result) == 0) {
    if (mpfr_zero_p(result) != 0 && ternary != 0) return {std::ldexp(sign, -far)};
    return {mpfr_get_d(result, MPFR_RNDN)};
  }
  if (const mpfr_exp_t exponent = mpfr_get_exp(result); std::abs(exponent) > far) {
    return {std::ldexp(sign, exponent > 0 ? far : -far)};
  }

  constexpr mpfr_prec_t kept = 64;
  big_float odd(0, kept);
  const bool inexact = mpfr_set(odd, result, MPFR_RNDZ) != 0 || ternary != 0;
  if (inexact && mpfr_min_prec(odd) < kept) (sign > 0 ? mpfr_nextabove : mpfr_nextbelow)(odd);
  mpfr_sub(result, result, odd, MPFR_RNDN);
  return {mpfr_get_ld(odd, MPFR_RNDN), mpfr_get_ld(result, MPFR_RNDN)};
}

void release_exact_caches() { mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE); }

}  // namespace sheaf::verify
