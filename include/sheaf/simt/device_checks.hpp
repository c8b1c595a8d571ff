// Catches what the CPU can run and a GPU can't. The simulator refuses the same. Each check reports
// one sentence and returns false, so that its caller instantiates no more.
#pragma once

#include <sheaf/simt/kernels/cells.hpp>

namespace sheaf::detail {

/// It holds the address of host code.
template <class F>
concept host_function = std::is_pointer_v<F> || std::is_member_function_pointer_v<F> ||
                        requires(const F& f) { f.target_type(); };

template <class T>
concept extended_float =
    std::same_as<T, long double> || std::same_as<typename T::value_type, long double>;

struct device_faults {
  bool host_join = false;
  bool wide_float = false;
};

template <class R>
constexpr device_faults faults_of() {
  if constexpr (fused<R>) {
    return []<class... Parts>(const std::tuple<Parts...>*) {
      return device_faults{(faults_of<Parts>().host_join || ...),
                           (faults_of<Parts>().wide_float || ...)};
    }(static_cast<const typename R::part_types*>(nullptr));
  } else if constexpr (array_reducer<R>) {
    return faults_of<typename R::element_reducer>();
  } else {
    return {requires {requires host_function<decltype(R::operation)>;
  }
  , extended_float<typename R::value_type>
};
}  // namespace sheaf::detail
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
