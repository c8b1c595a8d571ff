// Reducers made from a user's operation, and the choice of lanes.
#pragma once

#include <sheaf/reduce/reducer.hpp>

#include <bit>

namespace sheaf {
namespace detail {

template <class Operation, class Left, class Right>
SHEAF_INLINE decltype(auto) operate(const Operation& operation, Left&& left, Right&& right) {
  return operation(std::forward<Left>(left), std::forward<Right>(right));
}

template <class T, class Operation>
struct from_operation {
  static_assert(
      std::is_invocable_r_v<T, const Operation&, T, const T&>,
      "sheaf: make_reducer needs an operation that takes two values and returns a third.");
  static_assert(
      lossless<std::remove_cvref_t<std::invoke_result_t<const Operation&, T, const T&>>, T> ||
          (std::integral<T> && sizeof(T) < sizeof(int)),
      "sheaf: the operation's result would narrow to the type of make_reducer's identity.");
  using value_type = T;

  template <class Right>
  SHEAF_INLINE void join(T& left, Right&& right) const {
    // The temporary matters: an operation may return a reference to the `left` that was moved in.
    left = static_cast<T>(detail::operate(operation, std::move(left), std::forward<Right>(right)));
  }

  // Not [[no_unique_address]], which nvcc lays out differently on the host and on a GPU.
  Operation operation;
};

template <class T, class Operation>
struct from_identity_and_operation : from_operation<T, Operation> {
  SHEAF_INLINE T identity() const { return neutral; }

  T neutral;
};

template <class R, int Lanes>
struct relaned : R {
  static constexpr int lanes = Lanes;
  static constexpr int chosen_lanes = Lanes;
};

}  // namespace detail

/// A reducer from an associative `operation(left, right)`. It keeps operands in order.
template <class T, class Operation>
constexpr auto make_reducer(T identity, Operation operation) {
  return detail::from_identity_and_operation<T, Operation>{{std::move(operation)},
                                                           std::move(identity)};
}

/// The same without an identity. The result is a std::optional, empty if there was no item.
template <class T, class Operation>
constexpr auto make_reducer(Operation operation) {
  return detail::from_operation<T, Operation>{std::move(operation)};
}

/// Spreads items over `Lanes` lanes. More than one lane reorders operands.
template <int Lanes, reducer R>
constexpr auto with_lanes(R r) {
  static_assert(Lanes >= 1 && Lanes <= 1024 && std::has_single_bit(static_cast<unsigned>(Lanes)),
                "sheaf: the lane count must be a power of two from 1 to 1024.");
  return detail::relaned<R, Lanes>{std::move(r)};
}

/// Declares that operands may be swapped, which lets the reducer use vector lanes.
template <reducer R>
constexpr auto commutative(R r) {
  if constexpr (requires { R::chosen_lanes; }) {
    return r;
  } else {
    return with_lanes<detail::commutative_lanes>(std::move(r));
  }
}

}  // namespace sheaf
