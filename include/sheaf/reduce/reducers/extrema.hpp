#pragma once

#include <sheaf/reduce/reducer.hpp>

namespace sheaf {

/// The result of argmin and argmax. The index is -1 if there was no item.
template <class T>
struct indexed {
  T value;
  std::int64_t index;

  friend bool operator==(const indexed&, const indexed&) = default;
};

namespace detail {

template <class T, extreme E>
struct extremum : vetted {
  static_assert(number<T>,
                "sheaf: min and max compare numbers, so use make_reducer for other types.");
  using value_type = T;
  static constexpr bool commutative = true;
  static constexpr bool order_independent = true;

  SHEAF_INLINE T identity() const { return worst<E, T>(); }
  SHEAF_INLINE void join(T& left, const T& right) const { left = best<E>(left, right); }
  SHEAF_INLINE T finish(T winner) const { return canonical(winner); }
};

template <class T, extreme E>
struct extremum_without_nan : extremum<T, E> {
  SHEAF_INLINE T lift(T item, std::int64_t /*index*/) const {
    if constexpr (binary32_or_64<T>) {
      return select(is_nan(item), worst<E, T>(), item);
    } else {
      return is_nan(item) ? worst<E, T>() : item;
    }
  }
  SHEAF_INLINE T resume(T result) const { return lift(result, 0); }
};

template <class T, extreme E>
struct located_extremum : vetted {
  static_assert(number<T> && sizeof(T) <= sizeof(double),
                "sheaf: argmin and argmax compare integers, floats and doubles.");
  using value_type = indexed<T>;
  using item_type = T;
  static constexpr extreme seeks = E;
  static constexpr bool commutative = true;
  static constexpr bool order_independent = true;

  // Not -1 until the end: the identity must lose its tie with an item of the same value.
  static constexpr std::int64_t nowhere = std::numeric_limits<std::int64_t>::max();

  SHEAF_INLINE value_type identity() const { return {worst<E, T>(), nowhere}; }
  SHEAF_INLINE value_type lift(T item, std::int64_t index) const { return {item, index}; }
  SHEAF_INLINE void join(value_type& left, const value_type& right) const {
    const auto holder = rank_of<E>(left.value);
    const auto rival = rank_of<E>(right.value);
    if (rival < holder || (rival == holder && right.index < left.index)) left = right;
  }
  SHEAF_INLINE value_type finish(value_type winner) const {
    return {canonical(winner.value), winner.index == nowhere ? -1 : winner.index};
  }
  SHEAF_INLINE value_type resume(const value_type& result) const {
    return result == finish(identity()) ? identity() : result;
  }
};

}  // namespace detail

/// For floats, NaN wins and -0 is less than +0.
template <class T>
struct min : detail::extremum<T, detail::extreme::least> {};
template <class T>
struct max : detail::extremum<T, detail::extreme::greatest> {};

/// As min and max, but a NaN counts as no item.
template <class T>
struct nanmin : detail::extremum_without_nan<T, detail::extreme::least> {};
template <class T>
struct nanmax : detail::extremum_without_nan<T, detail::extreme::greatest> {};

/// The winner of min or max, and the lowest index at which it stands.
template <class T>
struct argmin : detail::located_extremum<T, detail::extreme::least> {};
template <class T>
struct argmax : detail::located_extremum<T, detail::extreme::greatest> {};

}  // namespace sheaf
