// Where a result goes: back to the caller, `into` a place, or `onto` what a place holds.
#pragma once

#include <sheaf/index/refuse.hpp>
#include <sheaf/reduce/reducer.hpp>
#include <sheaf/reduce/reducers/array.hpp>

#include <span>

namespace sheaf {
namespace detail {

template <class T>
inline constexpr bool is_span = false;
template <class T, std::size_t Extent>
inline constexpr bool is_span<std::span<T, Extent>> = true;

template <class T, bool Joins>
struct destination {
  using slot_type = T;
  static constexpr bool joins = Joins;

  T* slots;
  std::size_t count;
};

template <class T>
inline constexpr bool is_destination = false;
template <class T, bool Joins>
inline constexpr bool is_destination<destination<T, Joins>> = true;

template <bool Joins, class Place>
auto make_destination(Place&& place) {
  using given = std::remove_cvref_t<Place>;
  if constexpr (is_span<given>) {
    return destination<typename given::element_type, Joins>{place.data(), place.size()};
  } else if constexpr (std::is_pointer_v<given>) {
    if (place == nullptr) refuse(Joins ? "sheaf::onto" : "sheaf::into", ": the pointer is null");
    return destination<std::remove_pointer_t<given>, Joins>{place, 1};
  } else if constexpr (std::is_array_v<given>) {
    return make_destination<Joins>(std::span(place));
  } else {
    static_assert(std::is_lvalue_reference_v<Place>,
                  "sheaf: into and onto need a variable, a pointer or a span.");
    return destination<std::remove_reference_t<Place>, Joins>{&place, 1};
  }
}

/// Whether the slots are the elements of an array reducer's result.
template <class R, class Destination>
concept holds_elements =
    array_reducer<R> &&
    std::same_as<typename Destination::slot_type, result_t<typename R::element_reducer>>;

/// Whether the slot is a bare value for a reducer whose result is optional.
template <class R, class Slot>
concept holds_unwrapped = !has_identity<R> && std::same_as<Slot, typename R::value_type>;

/// Reports a destination of the wrong type, and returns whether it is right.
template <class R, class Destination>
constexpr bool check_destination_type() {
  using slot = typename Destination::slot_type;
  constexpr bool right = std::same_as<slot, result_t<R>> || holds_elements<R, Destination> ||
                         (Destination::joins && holds_unwrapped<R, slot>);
  static_assert(right, "sheaf: into and onto need a writable place of the reducer's result type.");
  return right;
}

template <class R, class Destination>
void check_destination_size(const char* operation, const R& r, const Destination& to) {
  std::size_t needed = 1;
  if constexpr (holds_elements<R, Destination>) needed = r.length();
  if (to.count != needed) {
    refuse(operation, ": the destination has ", to.count, " elements, but the result has ", needed);
  }
  if constexpr (Destination::joins && array_reducer<R> && !holds_elements<R, Destination>) {
    r.check_length(to.slots->size());
  }
}

template <class R, class Destination>
SHEAF_INLINE value_t<R> old_value(const R& r, const Destination& from) {
  if constexpr (holds_elements<R, Destination>) {
    return r.resume(std::span(from.slots, from.count));
  } else {
    return detail::resume(r, *from.slots);
  }
}

template <class Slot, class R>
SHEAF_INLINE Slot finish_as(const R& r, value_t<R> value) {
  if constexpr (holds_unwrapped<R, Slot>) {
    if (!value) __builtin_unreachable();  // Such a slot is allowed only where an item was joined.
    return *std::move(value);
  } else {
    return detail::finish(r, std::move(value));
  }
}

template <class R, class Destination>
SHEAF_INLINE void store(const R& r, value_t<R> total, const Destination& to) {
  if constexpr (holds_elements<R, Destination>) {
    r.finish_into(total, to.slots);
  } else {
    *to.slots = finish_as<typename Destination::slot_type>(r, std::move(total));
  }
}

/// The last step of a reduction whose `items` items came to `total`.
template <class R, class Destination>
SHEAF_INLINE void deliver(const R& r, value_t<R> total, std::int64_t items, const Destination& to) {
  if constexpr (Destination::joins) {
    value_t<R> old = old_value(r, to);
    if (items > 0) detail::join(r, old, std::move(total));
    store(r, std::move(old), to);
  } else {
    store(r, std::move(total), to);
  }
}

}  // namespace detail

/// Overwrites a variable, a pointer's target or a span with the result.
template <class Place>
auto into(Place&& place) {
  return detail::make_destination<false>(std::forward<Place>(place));
}

/// The same, but first joins the old value, once, on the left.
template <class Place>
auto onto(Place&& place) {
  return detail::make_destination<true>(std::forward<Place>(place));
}

}  // namespace sheaf
