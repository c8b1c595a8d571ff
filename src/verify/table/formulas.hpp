// Makes a formula from one generic function, which serves in each floating-point type.
#pragma once

#include <cmath>
#include <concepts>

#include "../reference/mpfr.hpp"
#include "builtin.hpp"

/// The overloads of a function in <cmath>, as one object.
#define SHEAF_STD(name) [](auto... v) -> decltype(std::name(v...)) { return std::name(v...); }

namespace sheaf::verify {

template <class F, class T>
auto apply_to(T x, T y, T z) {
  if constexpr (std::invocable<F, T>) {
    return F{}(x);
  } else if constexpr (std::invocable<F, T, T>) {
    return F{}(x, y);
  } else {
    return F{}(x, y, z);
  }
}

/// Calls `f` with the arguments in their own type, signalling NaNs included. Returns its bits.
inline bits on_host(const call& at, auto f) {
  const auto in = [&]<class T, class Word>(T, Word) -> bits {
    const auto own = [&](int k) { return std::bit_cast<T>(static_cast<Word>(at.raw[k])); };
    const auto result = f(own(0), own(1), own(2));
    if constexpr (std::floating_point<decltype(result)>) {
      return std::bit_cast<Word>(static_cast<T>(result));
    } else {
      return static_cast<std::uint32_t>(result);
    }
  };
  return at.type == scalar::f32 ? in(0.0F, std::uint32_t{}) : in(0.0, bits{});
}

/// For a function that is exact in any type.
template <class F>
formula plain(F) {
  formula made{
      .screen = [](const call& at) -> wide { return apply_to<F>(at.x(), at.y(), at.z()); }};
  if constexpr (std::invocable<F, double>) {
    made.sweep = [](std::span<const float> inputs, std::span<double> results) {
      for (std::size_t i = 0; i < inputs.size(); ++i) results[i] = F{}(double{inputs[i]});
    };
  }
  return made;
}

/// For one that the host lacks.
template <auto Exact, class F>
formula derived(F f) {
  formula made = plain(f);
  made.exact = exactly<Exact>;
  return made;
}

/// For one that the host has.
template <auto Exact, class F>
formula hosted(F f) {
  formula made = derived<Exact>(f);
  made.host = [](const call& at) {
    return on_host(at, [](auto x, auto y, auto z) { return apply_to<F>(x, y, z); });
  };
  return made;
}

inline formula with_host(formula made, decltype(formula::host) host) {
  made.host = host;
  return made;
}

inline formula allowing(formula made, decltype(formula::also_allows) others) {
  made.also_allows = others;
  return made;
}

}  // namespace sheaf::verify
