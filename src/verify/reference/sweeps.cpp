#include "sweeps.hpp"

#include <sheaf/cpu/cpu.hpp>

#include <cstring>
#include <map>

// sleef.h declares only what the whole file is compiled for, and the width is chosen at run time.
#define SHEAF_SLEEF_FUNCTIONS(X) \
  X(acos)                        \
  X(acosh)                       \
  X(asin)                        \
  X(asinh)                       \
  X(atan)                        \
  X(atanh)                       \
  X(cbrt)                        \
  X(cos) X(cosh) X(exp) X(exp10) X(exp2) X(log) X(log10) X(log1p) X(log2) X(sin) X(sinh) X(tan)

/// Declares one of them, and defines a loop over it.
#define SHEAF_SWEEP(name, lanes, ...)                                                    \
  extern "C" __VA_ARGS__ doubles<lanes> Sleef_##name##d##lanes##_u10(doubles<lanes>);    \
  namespace {                                                                            \
  __VA_ARGS__ void name##_by_##lanes(std::span<const float> in, std::span<double> out) { \
    for (std::size_t i = 0; i < in.size(); i += (lanes)) {                               \
      floats<lanes> narrow;                                                              \
      std::memcpy(&narrow, &in[i], sizeof(narrow));                                      \
      const doubles<lanes> values =                                                      \
          Sleef_##name##d##lanes##_u10(__builtin_convertvector(narrow, doubles<lanes>)); \
      std::memcpy(&out[i], &values, sizeof(values));                                     \
    }                                                                                    \
  }                                                                                      \
  }

#if defined(__x86_64__)
#define SHEAF_SWEEPS(name)                      \
  SHEAF_SWEEP(name, 2, )                        \
  SHEAF_SWEEP(name, 4, [[gnu::target("avx2")]]) \
  SHEAF_SWEEP(name, 8, [[gnu::target("avx512f")]])
#define SHEAF_ROW(name) {#name, {name##_by_2, name##_by_4, name##_by_8}},
#else
#define SHEAF_SWEEPS(name) SHEAF_SWEEP(name, 2, )
#define SHEAF_ROW(name) {#name, {name##_by_2}},
#endif

namespace sheaf::verify {

template <int Lanes>
using doubles [[gnu::vector_size(Lanes * sizeof(double))]] = double;
template <int Lanes>
using floats [[gnu::vector_size(Lanes * sizeof(float))]] = float;

SHEAF_SLEEF_FUNCTIONS(SHEAF_SWEEPS)

decltype(formula::sweep) vector_sweep(std::string_view function) {
  static const std::map<std::string_view, std::array<decltype(formula::sweep), 3>> by_isa = {
      SHEAF_SLEEF_FUNCTIONS(SHEAF_ROW)};
  const auto found = by_isa.find(function);
  if (found == by_isa.end()) return nullptr;
  return found->second[static_cast<std::size_t>(cpu{{.threads = 1}}.instructions())];
}

}  // namespace sheaf::verify
