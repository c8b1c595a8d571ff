// Compiles a kernel once per instruction set, with all that it calls inlined, and picks at run
// time.
#pragma once

#include <sheaf/cpu/cpu.hpp>
#include <sheaf/index/annotations.hpp>

#include <cstdint>

/// Goes before a loop whose iterations share no memory that they write.
#if defined(__GNUC__) && !defined(__clang__)
#define SHEAF_INDEPENDENT _Pragma("GCC ivdep")
#else
// Clang's counterpart would also cover a body's local arrays, so it checks for overlap at run time.
// "omp simd" is no choice for either: it turns an exception into std::terminate.
#define SHEAF_INDEPENDENT
#endif

/// Goes before such a loop whose length is a constant. Clang would unroll it, and then not
/// vectorise.
#if defined(__clang__)
#define SHEAF_LANES _Pragma("clang loop unroll(disable)")
#else
#define SHEAF_LANES SHEAF_INDEPENDENT
#endif

// g++ 12 vectorises at -O2 only what needs no remainder loop.
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__)
#define SHEAF_KERNEL(...) gnu::noinline, gnu::flatten, gnu::optimize("O3", __VA_ARGS__)
#else
#define SHEAF_KERNEL(...) gnu::noinline
#endif

#if defined(__clang__)
#define SHEAF_AVX512 gnu::target("avx512f,avx512vl,avx512bw,avx512dq")
#else
#define SHEAF_AVX512 gnu::target("avx512f,avx512vl,avx512bw,avx512dq,prefer-vector-width=512")
#endif

namespace sheaf::detail {

/// Whose arithmetic a kernel holds, which decides how it may be compiled.
enum class code : std::uint8_t {
  vetted,        ///< Only Sheaf's own.
  user_scalars,  ///< A user's, whose items are scalars.
  user_structs,  ///< A user's, whose items may be pairs of floats.
};

// Given FMA instructions, the g++ 12 vectoriser fuses a complex multiply in spite of
// -ffp-contract=off. AVX-512 always has them, so g++ gives users' code AVX2 without FMA.
#if defined(__clang__)
inline constexpr bool vectoriser_fuses = false;
#else
inline constexpr bool vectoriser_fuses = true;
#endif

template <class Kernel>
[[SHEAF_KERNEL("tree-slp-vectorize")]] void on_baseline(const Kernel& kernel) {
  kernel();
}

#if defined(__x86_64__)
template <class Kernel>
[[SHEAF_KERNEL("tree-slp-vectorize"), gnu::target("avx2")]] void on_avx2(const Kernel& kernel) {
  kernel();
}

template <class Kernel>
[[SHEAF_KERNEL("tree-slp-vectorize"), SHEAF_AVX512]] void on_avx512(const Kernel& kernel) {
  kernel();
}
#endif

// Where the file's own flags bring FMA in, it can't be taken away, so the vectorisers that would
// misuse it are switched off. g++ 12.3 has the fix.
#if !defined(__clang__) &&                                                          \
    (defined(__FMA__) || defined(__AVX512F__) || defined(__ARM_FEATURE_COMPLEX)) && \
    __GNUC__ * 100 + __GNUC_MINOR__ < 1203
inline constexpr bool baseline_fuses = true;
#else
inline constexpr bool baseline_fuses = false;
#endif

template <class Kernel>
[[SHEAF_KERNEL("no-tree-slp-vectorize")]] void on_loop_vectors(const Kernel& kernel) {
  kernel();
}

template <class Kernel>
[[SHEAF_KERNEL("no-tree-slp-vectorize", "no-tree-loop-vectorize")]] void on_scalars(
    const Kernel& kernel) {
  kernel();
}

/// Unless `Wide`, a kernel has too little to gain from vectors to be compiled more than once.
template <code Code, bool Wide = true, class Kernel>
void dispatch([[maybe_unused]] isa set, const Kernel& kernel) {
  if constexpr (Code == code::user_structs && baseline_fuses) {
    on_scalars(kernel);
  } else if constexpr (Code == code::user_scalars && baseline_fuses) {
    on_loop_vectors(kernel);
  } else if constexpr (!Wide) {
    on_baseline(kernel);
  } else {
#if defined(__x86_64__) && defined(__AVX512F__) && defined(__AVX512BW__)
    on_avx512(kernel);
#else
#if defined(__x86_64__)
    if constexpr (Code == code::vetted || !vectoriser_fuses) {
      if (set == isa::avx512) return on_avx512(kernel);
    }
#if !defined(__AVX2__)
    if (set != isa::baseline) return on_avx2(kernel);
#endif
#endif
    on_baseline(kernel);
#endif
  }
}

}  // namespace sheaf::detail
