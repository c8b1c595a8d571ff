// The integer types in which a body takes its indices.
#pragma once

#include <sheaf/index/range.hpp>

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

namespace sheaf::detail {

template <class Result, class Class, class... Parameters>
std::tuple<Parameters...>* parameters_of(Result (Class::*)(Parameters...) const);
template <class Result, class... Parameters>
std::tuple<Parameters...>* parameters_of(Result (*)(Parameters...));
template <class Body>
auto parameters_of(const Body&) -> decltype(parameters_of(&Body::operator()));

/// The declared type of parameter D, or `Fallback` for a generic or overloaded body. Counting in
/// the declared type keeps `[](int i)` vectorisable over a 64-bit range.
template <class Body, std::size_t D, class Fallback>
struct body_index {
  using type = Fallback;
};

template <class Body, std::size_t D, class Fallback>
  requires requires(const Body& body) {
    requires D < std::tuple_size_v<std::remove_pointer_t<decltype(parameters_of(body))>>;
  }
struct body_index<Body, D, Fallback> {
  using parameters = std::remove_pointer_t<decltype(parameters_of(std::declval<const Body&>()))>;
  using declared = std::remove_cvref_t<std::tuple_element_t<D, parameters>>;
  using type = std::conditional_t<integer<declared> && integer<Fallback>, declared, Fallback>;
};

template <class... Indices>
struct index_list {};

template <class Body, class Space, std::size_t... D>
index_list<typename body_index<Body, D, typename Space::index_type>::type...> indices_for(
    std::index_sequence<D...>);

template <class Body, class Space>
using body_indices = decltype(indices_for<Body, Space>(std::make_index_sequence<Space::rank>{}));

template <class Body, class Indices, class... Rest>
inline constexpr bool takes = false;
template <class Body, class... Indices, class... Rest>
inline constexpr bool takes<Body, index_list<Indices...>, Rest...> =
    std::is_invocable_v<const Body&, Indices..., Rest...>;

template <class Body, class Indices, class Result>
inline constexpr bool returns = false;
template <class Body, class... Indices, class Result>
  requires std::is_invocable_v<const Body&, Indices...>
inline constexpr bool returns<Body, index_list<Indices...>, Result> =
    std::same_as<std::remove_cvref_t<std::invoke_result_t<const Body&, Indices...>>, Result>;

/// Refuses a space with an index that the body's parameter would silently truncate.
template <class Space, class... Indices>
SHEAF_FN void check_indices(const char* what, const Space& space, index_list<Indices...>) {
  if constexpr (integer<typename Space::index_type>) {
    if (space.empty()) return;
    int d = 0;
    ((checked<Indices>(what, space.axis(d).front()), checked<Indices>(what, space.axis(d).back()),
      ++d),
     ...);
  }
}

/// Every call of a user's body goes through here, where clang is told to inline it at any size.
template <class Body, class... Arguments>
#if defined(__clang__)
[[gnu::flatten]]
#endif
SHEAF_INLINE decltype(auto) call_body(const Body& body, Arguments&&... arguments) {
  return body(std::forward<Arguments>(arguments)...);
}

}  // namespace sheaf::detail
