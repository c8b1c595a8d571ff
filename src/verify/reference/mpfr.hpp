// Exact results, from MPFR.
#pragma once

#include <cstdint>

#define MPFR_USE_NO_MACRO
#include <mpfr.h>

#include <type_traits>

#include "formula.hpp"

namespace sheaf::verify {

class big_float {
 public:
  explicit big_float(wide value = 0, mpfr_prec_t precision = 128);
  big_float(const big_float&) = delete;
  big_float& operator=(const big_float&) = delete;
  ~big_float() { mpfr_clear(&number_); }

  operator mpfr_ptr() { return &number_; }

 private:
  std::remove_extent_t<mpfr_t> number_{};
};

/// `result` was rounded towards zero, and `ternary` is not 0 if that lost something.
truth to_truth(mpfr_ptr result, int ternary);

/// Calls a function that has the form of MPFR's own.
template <auto Function>
truth exactly(const call& at) {
  using F = decltype(Function);
  big_float result;
  big_float x(at.x());
  const auto with = [&](auto... more) {
    return to_truth(result, Function(result, x, more..., MPFR_RNDZ));
  };
  if constexpr (std::is_invocable_v<F, mpfr_ptr, mpfr_ptr, mpfr_rnd_t>) {
    return with();
  } else if constexpr (std::is_invocable_v<F, mpfr_ptr, mpfr_ptr, long, mpfr_rnd_t>) {
    return with(static_cast<long>(at.y()));
  } else if constexpr (std::is_invocable_v<F, mpfr_ptr, mpfr_ptr, mpfr_ptr, mpfr_rnd_t>) {
    return with(static_cast<mpfr_ptr>(big_float(at.y())));
  } else {
    return with(static_cast<mpfr_ptr>(big_float(at.y())), static_cast<mpfr_ptr>(big_float(at.z())));
  }
}

/// Frees the constants that MPFR keeps for this thread.
void release_exact_caches();

}  // namespace sheaf::verify
