// Loops and reductions. A body runs exactly once per index, in no promised order, and calls for
// different indices must not depend on each other. If bodies throw, the caller gets one of the
// exceptions, some indices are left out, and no destination is written.
#pragma once

#include <sheaf/reduce/body.hpp>
#include <sheaf/reduce/destination.hpp>
#include <sheaf/reduce/executor.hpp>
#include <sheaf/reduce/functor.hpp>

namespace sheaf {
namespace detail {

template <class E, class Space, class R, class Body, class Destination>
auto reduce_to(const E& on, const Space& space, const R& r, const Body& body, Destination to) {
  check_indices("sheaf::parallel_reduce: for the body's parameter, index", space,
                body_indices<Body, Space>{});
  if constexpr (std::same_as<Destination, to_caller>) {
    return backend_for<E, Space>::reduce(on, space, r, body, to);
  } else if constexpr (check_destination_type<R, Destination>()) {
    check_destination_size("sheaf::parallel_reduce", r, to);
    backend_for<E, Space>::reduce(on, space, r, body, to);
  }
}

/// What a call that failed its checks returns, so that using the result adds no second error.
struct ill_formed {
  template <class T>
  operator T() const;
};

template <class Destination>
concept optional_destination = is_destination<Destination> || std::same_as<Destination, to_caller>;

/// A function decays to a pointer, and anything else is left where it is.
template <class Body>
using body_ref = std::conditional_t<std::is_function_v<Body>, Body*, const Body&>;

}  // namespace detail

/// Calls `body(indices...)` for each index of `space`.
template <class E, class Space, class Body>
void parallel_for(const E& on, const Space& space, const Body& body) {
  if constexpr (detail::check_launch<E, Space>()) {
    using indices = detail::body_indices<std::decay_t<Body>, Space>;
    constexpr bool callable = detail::takes<std::decay_t<Body>, indices>;
    static_assert(callable,
                  "sheaf: the body must be callable as const with one index per dimension, or with "
                  "the nd_item of an nd_range.");
    if constexpr (callable) {
      detail::check_indices("sheaf::parallel_for: for the body's parameter, index", space,
                            indices{});
      detail::backend_for<E, Space>::for_each(on, space, static_cast<detail::body_ref<Body>>(body));
    }
  }
}

/// Reduces the body's items in the order of docs/bits.md. An empty space gives the identity.
/// Returns the result, unless `to` is `into(place)` or `onto(place)`.
template <class E, class Space, class R, class Body, class Destination = detail::to_caller>
  requires(!detail::is_destination<Body>)
auto parallel_reduce(const E& on, const Space& space, const R& r, const Body& body,
                     Destination to = {}) {
  static_assert(detail::optional_destination<Destination>,
                "sheaf: wrap the place for the result in sheaf::into or sheaf::onto.");
  if constexpr (detail::check_reduction<E, Space, R, std::decay_t<Body>>() &&
                detail::optional_destination<Destination>) {
    return detail::reduce_to(on, space, r,
                             detail::with_known_indices<R, Space, detail::sends_code<E>>(
                                 static_cast<detail::body_ref<Body>>(body)),
                             to);
  } else {
    return detail::ill_formed{};
  }
}

/// The same for a Kokkos-style functor, which is both the body and the reducer.
template <class E, class Space, class Functor,
          detail::optional_destination Destination = detail::to_caller>
auto parallel_reduce(const E& on, const Space& space, const Functor& functor, Destination to = {}) {
  if constexpr (detail::check_functor<Functor>()) {
    return sheaf::parallel_reduce(
        on, space, detail::functor_reducer<Functor, detail::sends_code<E>>{functor}, functor, to);
  } else {
    return detail::ill_formed{};
  }
}

/// Reduces a span or a contiguous container, with the bits of a body that returns `values[i]`.
template <executor E, class Values, class R, class Destination = detail::to_caller>
auto reduce(const E& on, const Values& values, const R& r, Destination to = {}) {
  if constexpr (detail::check_contiguous<const Values>()) {
    return sheaf::parallel_reduce(on, detail::range_over(values), r, detail::body_reading(values),
                                  to);
  } else {
    return detail::ill_formed{};
  }
}

}  // namespace sheaf
