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

#endif
