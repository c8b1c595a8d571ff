// What a reducer is, and the defaults for everything that it may leave out.
#pragma once

#include <sheaf/reduce/scalar.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

namespace sheaf {

/// `join(left, right)` leaves "left, then right" in `left`, and must be associative up to
/// rounding. The optional members are listed in docs/reference.md.
template <class R>
concept reducer =
    requires(const R& r, typename R::value_type& value) { r.join(value, std::move(value)); };

namespace detail {

/// The base of reducers whose arithmetic is known to give the same bits on every instruction set.
struct vetted {};
struct unvetted {};

template <class R>
concept is_vetted = std::is_base_of_v<vetted, R>;
template <class... Parts>
using vetted_if_all = std::conditional_t<(is_vetted<Parts> && ...), vetted, unvetted>;

template <class R>
concept has_identity = requires(const R& r) { r.identity(); };

/// What is joined. Without an identity, "no item yet" needs a state of its own.
template <class R>
using value_t = std::conditional_t<has_identity<R>, typename R::value_type,
                                   std::optional<typename R::value_type>>;

template <class R>
struct item_of {
  using type = typename R::value_type;
};
template <class R>
  requires requires { typename R::item_type; }
struct item_of<R> {
  using type = typename R::item_type;
};
template <class R>
using item_t = typename item_of<R>::type;

template <class R>
concept order_independent = static_cast<bool>(R::order_independent);

template <class T>
concept declared_commutative = static_cast<bool>(T::commutative);

inline constexpr int commutative_lanes = 32;

template <class R>
inline constexpr int lanes_of = [] {
  if constexpr (requires { R::lanes; }) {
    return R::lanes;
  } else if constexpr (declared_commutative<R>) {
    return commutative_lanes;
  } else {
    return 1;
  }
}();

/// May be copied freely and needs no clean-up. Unlike "trivially copyable", it covers pairs.
template <class T>
concept plain = std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>;

/// A copy, where that is free. A copy's members can't alias what a loop writes, and travel with it.
template <class T>
using copy_if_cheap =
    std::conditional_t<plain<T> && sizeof(T) <= 256 && alignof(T) <= 64, const T, const T&>;

/// The same, but always a copy if it is sent to a device.
template <class T, bool Sent>
using held = std::conditional_t<Sent, const T, copy_if_cheap<T>>;

/// Too dear to join once per item, so items are folded in place, in runs.
template <class R>
concept large = !plain<value_t<R>> || sizeof(value_t<R>) > 128 || requires { requires R::large; };

/// Whether a `To` holds every value of a `From`.
template <class From, class To>
inline constexpr bool lossless = [] {
  if constexpr (std::is_arithmetic_v<From> && std::is_arithmetic_v<To>) {
    using from = std::numeric_limits<From>;
    using to = std::numeric_limits<To>;
    return from::digits <= to::digits && (from::is_integer || !to::is_integer) &&
           (to::is_signed || !from::is_signed);
  } else if constexpr (std::is_arithmetic_v<From> && complex_number<To>) {
    return lossless<From, typename To::value_type>;
  } else {
    return std::is_convertible_v<From, To>;
  }
}();

/// Whether a body may hand `R` an `Item`.
template <class R, class Item>
inline constexpr bool accepts = [] {
  // A ready-made value is welcome too, unless it is a number, which could be meant as an item.
  if constexpr (std::same_as<Item, value_t<R>> && !std::is_arithmetic_v<Item>) {
    return true;
  } else if constexpr (requires { R::template accepts<Item>; }) {
    return R::template accepts<Item>;
  } else {
    return lossless<Item, item_t<R>>;
  }
}();

template <class R>
SHEAF_INLINE value_t<R> identity(const R& r) {
  if constexpr (has_identity<R>) {
    return r.identity();
  } else {
    return std::nullopt;
  }
}

template <class R, class Right>
SHEAF_INLINE void join(const R& r, value_t<R>& left, Right&& right) {
  if constexpr (has_identity<R>) {
    r.join(left, std::forward<Right>(right));
  } else if (left && right) {
    r.join(*left, *std::forward<Right>(right));
  } else if (right) {
    left = std::forward<Right>(right);
  }
}

template <class R, class Right>
SHEAF_INLINE value_t<R> joined(const R& r, value_t<R> left, Right&& right) {
  detail::join(r, left, std::forward<Right>(right));
  return left;
}

/// The value of one item. `index` is what argmin and argmax report for it.
template <class R, class Item>
SHEAF_INLINE value_t<R> lift(const R& r, Item&& item, std::int64_t index) {
  using given = std::remove_cvref_t<Item>;
  if constexpr (std::same_as<given, value_t<R>> && !std::same_as<given, item_t<R>>) {
    return std::forward<Item>(item);
  } else if constexpr (requires { r.lift(std::forward<Item>(item), index); }) {
    return r.lift(std::forward<Item>(item), index);
  } else {
    return static_cast<typename R::value_type>(std::forward<Item>(item));
  }
}

/// Joins one item onto `total`.
template <class R, class Item>
SHEAF_INLINE void absorb(const R& r, value_t<R>& total, Item&& item, std::int64_t index) {
  if constexpr (requires { r.absorb(total, item, index); }) {
    r.absorb(total, item, index);
  } else if constexpr (large<R> && std::same_as<std::remove_cvref_t<Item>, value_t<R>>) {
    detail::join(r, total, std::forward<Item>(item));
  } else {
    detail::join(r, total, detail::lift(r, std::forward<Item>(item), index));
  }
}

/// What the caller gets for a value.
template <class R>
SHEAF_INLINE auto finish(const R& r, value_t<R> value) {
  if constexpr (requires { r.finish(std::move(value)); }) {
    return r.finish(std::move(value));
  } else {
    return value;
  }
}

template <class R>
using result_t = decltype(detail::finish(std::declval<const R&>(), std::declval<value_t<R>>()));

/// The value behind an earlier result, so that `onto` can go on from it.
template <class R, class Result>
SHEAF_INLINE value_t<R> resume(const R& r, const Result& result) {
  if constexpr (requires { r.resume(result); }) {
    return r.resume(result);
  } else {
    return value_t<R>(result);
  }
}

/// The accumulator's size: the object, plus the elements that its identity owns.
template <class R>
std::size_t accumulator_bytes(const R& r) {
  using value = value_t<R>;
  if constexpr (requires { r.accumulator_bytes(); }) {
    return r.accumulator_bytes();
  } else if constexpr (!plain<value> && requires(const value& v) {
                         v.size() * sizeof(typename value::value_type);
                       }) {
    return sizeof(value) + (detail::identity(r).size() * sizeof(typename value::value_type));
  } else {
    return sizeof(value);
  }
}

}  // namespace detail
}  // namespace sheaf
