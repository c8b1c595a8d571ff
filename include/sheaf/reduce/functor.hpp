// The reducer that a Kokkos-style functor describes.
#pragma once

#include <sheaf/reduce/reducer_checks.hpp>
#include <sheaf/reduce/reducers/arithmetic.hpp>

namespace sheaf::detail {

// A name that F has too is ambiguous here, whatever its overloads. A member with the wrong
// signature can thus be reported, and not silently replaced by the default.
struct functor_names {
  int init, join, final;
};
template <class F>
struct with_functor_names : std::conditional_t<std::is_final_v<F>, unvetted, F>, functor_names {};

template <class F>
struct functor_traits {
  using value = typename F::value_type;
  using names = with_functor_names<F>;

  static constexpr bool has_init = requires(const F& f, value& v) { f.init(v); };
  static constexpr bool has_final = requires(const F& f, value& v) { f.final(v); };
  static constexpr bool has_join = requires(const F& f, value& v, const value& w) { f.join(v, w); };
  static constexpr bool names_init = !requires { &names::init; } || requires { &F::init; };
  static constexpr bool names_final = !requires { &names::final; } || requires { &F::final; };
  static constexpr bool names_join = !requires { &names::join; } || requires { &F::join; };
  static constexpr bool takes_copies = requires(const F& f, value& v) { f.init(std::move(v)); } ||
                                       requires(const F& f, value& v) { f.final(std::move(v)); };
  static constexpr bool all_callable = (has_init || !names_init) && (has_final || !names_final) &&
                                       (has_join || !names_join) && !takes_copies;

  template <class Left, class Right>
  static constexpr bool joins = requires {
    static_cast<void (F::*)(Left, Right) const>(&F::join);
  } || requires { static_cast<void (*)(Left, Right)>(&F::join); };

  static constexpr bool only_volatile_join =
      (joins<volatile value&, const volatile value&> || joins<volatile value&, const value&> ||
       joins<value&, const volatile value&> || joins<volatile value&, value>) &&
      !joins<value&, const value&> && !joins<value&, value>;

  static constexpr bool adds = requires(value& v, const value& w) { v += w; };
};

/// Reports a functor that breaks the rules, and returns whether it keeps them.
template <class F>
constexpr bool check_functor() {
  constexpr bool typed = requires { requires !std::is_array_v<typename F::value_type>; };
  static_assert(typed,
                "sheaf: parallel_reduce needs a reducer and a body, or a functor with a "
                "value_type that is not a C array.");
  if constexpr (typed) {
    using traits = functor_traits<F>;
    static_assert(
        !traits::only_volatile_join,
        "sheaf: a volatile join is never called, so remove volatile from its parameters.");
    static_assert(traits::all_callable,
                  "sheaf: a functor's init, join and final must be public, const or static, and "
                  "take its value_type by reference.");
    static_assert(traits::has_join || traits::adds || !traits::all_callable,
                  "sheaf: a functor needs a join, or a value_type with +=.");
    return check_join<F, typename F::value_type>() && !traits::only_volatile_join &&
           traits::all_callable && (traits::has_join || traits::adds);
  } else {
    return false;
  }
}

template <class F, bool Sent>
struct functor_reducer {
  using functor_type = F;
  using value_type = typename F::value_type;
  using traits = functor_traits<F>;
  static constexpr bool plain_sum = !traits::has_join && number<value_type>;
  static constexpr bool commutative = plain_sum || declared_commutative<F>;
  static constexpr bool order_independent = plain_sum && std::integral<value_type>;

  SHEAF_INLINE value_type identity() const {
    value_type value = value_type();
    if constexpr (traits::has_init) functor.init(value);
    return value;
  }

  SHEAF_INLINE void join(value_type& left, const value_type& right) const {
    if constexpr (traits::has_join) {
      functor.join(left, right);
    } else if constexpr (plain_sum) {
      sum<value_type>{}.join(left, right);
    } else {
      left += right;
    }
  }

  SHEAF_INLINE value_type finish(value_type total) const {
    if constexpr (plain_sum) total = sum<value_type>{}.finish(total);
    if constexpr (traits::has_final) functor.final(total);
    return total;
  }

  held<F, Sent> functor;
};

}  // namespace sheaf::detail
