// Catches what the CPU can run and a GPU can't. The simulator refuses the same. Each check reports
// one sentence and returns false, so that its caller instantiates no more.
#pragma once

#include <sheaf/reduce/body.hpp>
#include <sheaf/simt/kernels/cells.hpp>

namespace sheaf::detail {

/// It holds the address of host code.
template <class F>
concept host_function = std::is_pointer_v<F> || std::is_member_function_pointer_v<F> ||
                        requires(const F& f) { f.target_type(); };

template <class R>
concept joins_by_host_function = host_function<decltype(R::operation)>;

template <class T>
concept extended_float =
    std::same_as<T, long double> || std::same_as<typename T::value_type, long double>;

/// libstdc++'s std::complex, whose arithmetic nvcc drops from a kernel in silence.
template <class T>
concept builtin_complex = requires(const T& z) { z.__rep(); };

struct device_faults {
  bool host_join = false;
  bool wide_float = false;
  bool complex_values = false;
  bool complex_join = false;
};

template <class R>
constexpr device_faults faults_of() {
  if constexpr (fused<R>) {
    return []<class... Parts>(const std::tuple<Parts...>*) {
      return device_faults{
          (faults_of<Parts>().host_join || ...), (faults_of<Parts>().wide_float || ...),
          (faults_of<Parts>().complex_values || ...), (faults_of<Parts>().complex_join || ...)};
    }(static_cast<const typename R::part_types*>(nullptr));
  } else if constexpr (array_reducer<R>) {
    return faults_of<typename R::element_reducer>();
  } else {
    using value = typename R::value_type;
    return {joins_by_host_function<R>, extended_float<value>, builtin_complex<value>,
            builtin_complex<value> && !is_vetted<R>};
  }
}

template <class Body>
constexpr bool check_device_body() {
  constexpr bool right = !host_function<Body>;
  static_assert(
      right,
      "sheaf: a function pointer or std::function can't run on a device, so make the body "
      "a SHEAF_FN lambda or a function object.");
  if constexpr (is_array_body<Body>) {
    constexpr bool plain_items = plain<std::remove_cvref_t<std::invoke_result_t<Body, int>>>;
    static_assert(plain_items, "sheaf: on a device, the items must be trivially copyable.");
    return plain_items;
  } else {
    return right;
  }
}

/// For a real GPU. Sheaf's own sums add the parts, and so are right.
template <class R, class Space, class Body>
constexpr void check_complex_arithmetic() {
  constexpr body_style style = style_of<R, Body, body_indices<Body, Space>>();
  constexpr bool by_user =
      style == body_style::takes_value || style == body_style::takes_part_values;
  static_assert(!faults_of<R>().complex_join && !(by_user && faults_of<R>().complex_values),
                "sheaf: nvcc drops the arithmetic of std::complex on a GPU, so use "
                "cuda::std::complex.");
}

/// `Kept` is what kernels hold of an accumulator.
template <class R, class Kept, class Body>
constexpr bool check_device_reduction() {
  constexpr device_faults faults = faults_of<R>();
  static_assert(!faults.host_join,
                "sheaf: a function pointer or std::function can't run on a device, so make the "
                "operation a SHEAF_FN lambda or a function object.");
  static_assert(!faults.wide_float, "sheaf: a GPU has no long double, so use double.");
  constexpr bool plain_values = plain<value_t<Kept>> && plain<result_t<Kept>>;
  static_assert(plain_values,
                "sheaf: on a device, a reducer's value and result must be trivially copyable.");
  if constexpr (!faults.host_join && !faults.wide_float && plain_values) {
    return check_device_body<Body>();
  } else {
    return false;
  }
}

}  // namespace sheaf::detail
