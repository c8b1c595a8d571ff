// Catches reducers that would compile and then give a wrong result. Each check reports one
// sentence and returns false, so that its caller instantiates no more.
#pragma once

#include <sheaf/reduce/reducer.hpp>

namespace sheaf::detail {

template <class Joiner, class Value>
constexpr bool check_join() {
  constexpr bool copies = requires(const Joiner& j, Value& v) { j.join(std::move(v), v); };
  static_assert(!copies,
                "sheaf: join must take its left operand by reference, and leave the result there.");
  return !copies;
}

/// An optional member with the wrong signature would else be passed over in silence.
template <reducer R>
constexpr bool check_optional_members() {
  using value = typename R::value_type;
  constexpr bool lifts = requires(const R& r, item_t<R>& item) { r.lift(item, std::int64_t{}); };
  constexpr bool finishes = requires(const R& r, value& v) {
    // NOLINTNEXTLINE(readability-static-accessed-through-instance): it may be either.
    requires !std::is_void_v<decltype(r.finish(std::move(v)))>;
  };
  constexpr bool right = (lifts || !requires { &R::lift; }) &&
                         (finishes || !requires { &R::finish; }) &&
                         (has_identity<R> || !requires { &R::identity; });
  static_assert(right,
                "sheaf: a reducer's identity(), lift(item, index) and finish(value) must be const "
                "and return their result.");
  constexpr bool distinct =
      is_vetted<R> || !lifts || !std::same_as<item_t<R>, value> || requires { R::large; };
  static_assert(distinct,
                "sheaf: lift needs an item_type other than the value_type, so transform such items "
                "in the body.");
  return right && distinct;
}

template <class R>
constexpr bool check_reducer() {
  constexpr bool right = reducer<R>;  // Asserting the concept itself would add its own report.
  static_assert(right,
                "sheaf: expected a reducer, such as sheaf::sum<double>{}, which has a value_type "
                "and a const join(value_type&, const value_type&).");
  if constexpr (right) {
    // A call holds a few values on the stack of each thread, which oneTBB gives 4 MiB.
    constexpr bool fits_stack = sizeof(typename R::value_type) <= std::size_t{256} << 10;
    static_assert(fits_stack,
                  "sheaf: a value_type may have 256 KiB, so use array_of(length, reducer) or a "
                  "container for more.");
    return fits_stack && check_join<R, typename R::value_type>() && check_optional_members<R>();
  } else {
    return false;
  }
}

}  // namespace sheaf::detail
