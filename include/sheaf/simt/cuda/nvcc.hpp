// Closes nvcc's traps. It must come before all of Sheaf's other headers.
#pragma once

#if defined(__NVCC__) && defined(__CUDACC__)

// Without the second flag, nvcc drops a load through a std::span in silence.
#if !defined(__CUDACC_EXTENDED_LAMBDA__) || !defined(__CUDACC_RELAXED_CONSTEXPR__)
#error "sheaf: nvcc needs --extended-lambda and --expt-relaxed-constexpr, as sheaf::sheaf passes."
#endif

// Code for all back ends calls host functions where it serves the host, which is harmless in the
// host's pass. In the GPU's pass, nvcc would only warn and then drop the call.
#if defined(__CUDA_ARCH__)
#pragma nv_diag_error 20011, 20014
#else
#pragma nv_diag_suppress 20011, 20014
#endif
// The CPU's loops have pragmas for the host compiler.
#pragma nv_diag_suppress 1675

#include <sheaf/index/annotations.hpp>

#include <functional>
#include <utility>

namespace sheaf::detail {

// Within a system header, nvcc doesn't even warn. So the standard function objects are spelled out
// here, where an operator that is only for the host is an error.
#define SHEAF_SPELL_OUT(object, symbol)                                          \
  template <class T, class Left, class Right>                                    \
    requires(std::is_void_v<T> || std::is_same_v<T, Left>)                       \
  SHEAF_INLINE auto operate(const std::object<T>&, Left&& left, Right&& right) { \
    return std::forward<Left>(left) symbol std::forward<Right>(right);           \
  }
SHEAF_SPELL_OUT(plus, +)
SHEAF_SPELL_OUT(multiplies, *)
SHEAF_SPELL_OUT(bit_and, &)
SHEAF_SPELL_OUT(bit_or, |)
SHEAF_SPELL_OUT(bit_xor, ^)
#undef SHEAF_SPELL_OUT

}  // namespace sheaf::detail

#endif
