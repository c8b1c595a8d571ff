#pragma once

/// Marks a lambda or function that any back end may call.
#if defined(__CUDACC__)
#define SHEAF_FN __host__ __device__
#else
#define SHEAF_FN
#endif

// Code between a vector kernel and the user's body must be inlined to take on the kernel's
// instruction set. An unoptimised build has no vector code to gain.
#if defined(__OPTIMIZE__)
#define SHEAF_ALWAYS_INLINE __attribute__((always_inline))
#else
#define SHEAF_ALWAYS_INLINE
#endif
#define SHEAF_INLINE SHEAF_FN SHEAF_ALWAYS_INLINE inline

namespace sheaf::detail {

/// nvcc compiles a file twice. What only the host runs is left out of the pass for the GPU.
#if defined(__CUDA_ARCH__)
constexpr bool compiling_for_gpu = true;
#else
constexpr bool compiling_for_gpu = false;
#endif

}  // namespace sheaf::detail
