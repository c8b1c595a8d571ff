// What the algorithms ask of their arguments, and of the back end that then runs them.
#pragma once

#include <sheaf/index/nd_range.hpp>
#include <sheaf/reduce/body.hpp>
#include <sheaf/reduce/reducer_checks.hpp>

#include <span>

namespace sheaf {
namespace detail {

/// Specialised for each executor, with the static functions `for_each`, `reduce` and `scan`.
template <class Executor>
struct backend;

/// The same for an nd_range, with `for_each` and `reduce`.
template <class Executor>
struct group_backend;

template <class E, class Space>
using backend_for = std::conditional_t<is_nd_range<Space>, group_backend<E>, backend<E>>;

/// Whether an executor runs copies of the user's code, apart from the caller's memory.
template <class E>
concept sends_code = requires(const E& on) { on.queue(); };

/// Stands for "no destination".
struct to_caller {
  static constexpr bool joins = false;
};

template <class R, class Destination>
using returned_t = std::conditional_t<std::same_as<Destination, to_caller>, result_t<R>, void>;

}  // namespace detail

template <class E>
concept executor = requires { sizeof(detail::backend<E>); };

namespace detail {

// Each check reports one sentence and returns false, so that its caller instantiates no more.
template <class E, class Space>
constexpr bool check_launch() {
  static_assert(executor<E>, "sheaf: the first argument must be an executor, such as sheaf::cpu.");
  static_assert(index_space<Space>,
                "sheaf: the second argument must be an index space, such as sheaf::range(n).");
  return executor<E> && index_space<Space>;
}

template <class E, class Space, class R, class Body>
constexpr bool check_reduction() {
  if constexpr (check_launch<E, Space>() && check_reducer<R>()) {
    return check_body<R, Body>(body_indices<Body, Space>{});
  } else {
    return false;
  }
}

template <class T>
concept contiguous = requires(T& values) { std::span(values); };

template <class T>
constexpr bool check_contiguous() {
  static_assert(contiguous<T>, "sheaf: the values must be a std::span or a contiguous container.");
  return contiguous<T>;
}

template <contiguous T>
auto body_reading(const T& values) {
  return array_body<typename decltype(std::span(values))::value_type>{std::span(values).data()};
}

template <contiguous T>
range<> range_over(const T& values) {
  return range<>(std::span(values).size());
}

}  // namespace detail
}  // namespace sheaf
