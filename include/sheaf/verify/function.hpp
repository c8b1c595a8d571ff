#pragma once

#include <sheaf/verify/run.hpp>

#include <bit>
#include <concepts>
#include <tuple>
#include <type_traits>
#include <utility>

namespace sheaf::verify {
namespace typed {

template <class T>
constexpr scalar scalar_of() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8,
                "sheaf: verify takes bool, integers, float and double.");
  if constexpr (std::same_as<T, bool>) {
    return scalar::boolean;
  } else if constexpr (std::floating_point<T>) {
    return sizeof(T) == 4 ? scalar::f32 : scalar::f64;
  } else {
    return static_cast<scalar>((2 * std::countr_zero(sizeof(T))) + (std::is_signed_v<T> ? 1 : 2));
  }
}

template <class T>
using widened = std::conditional_t<std::floating_point<T>, wide, T>;

template <class R>
struct results_of {
  using types = std::tuple<R>;
  using reference = widened<R>;
  static std::vector<scalar> scalars() { return {scalar_of<R>()}; }
  static std::array<wide, 2> erase(reference value) { return {static_cast<wide>(value), 0}; }
};

template <class First, class Second>
struct results_of<std::pair<First, Second>> {
  using types = std::tuple<First, Second>;
  using reference = std::pair<widened<First>, widened<Second>>;
  static std::vector<scalar> scalars() { return {scalar_of<First>(), scalar_of<Second>()}; }
  static std::array<wide, 2> erase(reference value) {
    return {static_cast<wide>(value.first), static_cast<wide>(value.second)};
  }
};

/// Calls `f` with the arguments in their own types, and then `more`.
template <class... Args>
auto call(const auto& f, const description::arguments& values, auto... more) {
  return [&]<std::size_t... K>(std::index_sequence<K...>) {
    return f(static_cast<widened<Args>>(values[K])..., more...);
  }(std::index_sequence_for<Args...>{});
}

}  // namespace typed

template <class Signature>
struct function;

/// A function of 1 to 3 arguments. With a std::pair for `R`, device source returns the first result
/// and stores the second through a last, pointer argument. Several threads may call `reference`
/// and `tolerance` at once. They get floating-point values as `wide`.
template <class R, class... Args>
struct function<R(Args...)> {
  static_assert(sizeof...(Args) >= 1 && sizeof...(Args) <= 3,
                "sheaf: verify takes functions of 1 to 3 arguments.");

  /// The function or macro in `source` to call. For a functor, any text.
  std::string name{};
  std::string source{};
  /// Text that goes before `source`, such as #include lines.
  std::vector<std::string> headers{};
  /// The right answer: either a built-in's name, which MPFR then computes, or a host function.
  std::string like{};
  std::function<typename typed::results_of<R>::reference(typed::widened<Args>...)> reference{};
  /// One for each argument, or one for all.
  std::vector<domain> domains{};
  /// Ulps from the exact value. 0 means correctly rounded, and infinity no limit. The default is
  /// the limit of `like` on the device, or else 0.
  std::optional<double> ulp{};
  /// In place of `ulp`: the absolute error allowed, from the arguments and the expected value.
  std::function<wide(typed::widened<Args>..., wide)> tolerance{};
  /// Gives no allowance where the specifications fix the result of `like`, as in exp(0), even
  /// with `ulp` or `tolerance`.
  bool strict_edges = false;

  description describe() const {
    description own{.name = name,
                    .like = like,
                    .parameters = {typed::scalar_of<Args>()...},
                    .results = typed::results_of<R>::scalars(),
                    .domains = domains,
                    .ulp = ulp,
                    .strict_edges = strict_edges};
    for (const std::string& header : headers) own.sources.push_back({header, "header"});
    own.sources.push_back({source});
    if (reference) {
      own.reference = [f = reference](const description::arguments& values) {
        return typed::results_of<R>::erase(typed::call<Args...>(f, values));
      };
    }
    if (tolerance) {
      own.tolerance = [f = tolerance](const description::arguments& values, wide expected) {
        return typed::call<Args...>(f, values, expected);
      };
    }
    return own;
  }
};

/// Checks device source. Throws compile_error, with the log, if it doesn't compile.
template <class Signature>
report run(const function<Signature>& own, const options& how = {}) {
  return run(own.describe(), how);
}

}  // namespace sheaf::verify
