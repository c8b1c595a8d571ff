#pragma once

#include <sheaf/reduce/reducer_checks.hpp>
#include <sheaf/reduce/tree.hpp>

#include <tuple>

namespace sheaf {
namespace detail {

template <class T>
inline constexpr bool is_tuple = false;
template <class... T>
inline constexpr bool is_tuple<std::tuple<T...>> = true;
template <class A, class B>
inline constexpr bool is_tuple<std::pair<A, B>> = true;

/// Part K's share of an item: an element of a tuple, or all of anything else.
template <std::size_t K, class Item>
SHEAF_INLINE const auto& share_of(const Item& item) {
  if constexpr (is_tuple<Item>) {
    return std::get<K>(item);
  } else {
    return item;
  }
}

template <std::size_t K, class Item>
using share_t = std::remove_cvref_t<decltype(share_of<K>(std::declval<const Item&>()))>;

template <class Sequence, class... Parts>
struct fusion;

template <std::size_t... K, class... Parts>
struct fusion<std::index_sequence<K...>, Parts...> : vetted_if_all<Parts...> {
  using value_type = std::tuple<value_t<Parts>...>;
  using item_type = std::tuple<item_t<Parts>...>;
  using part_types = std::tuple<Parts...>;
  static constexpr bool order_independent = (detail::order_independent<Parts> && ...);
  static constexpr bool large = (detail::large<Parts> || ...);
  static constexpr int lanes = [] {
    int fewest = std::numeric_limits<int>::max();
    ((fewest = lesser(fewest, lanes_of<Parts>)), ...);
    return fewest;
  }();

  template <class Item>
  static constexpr bool accepts = [] {
    if constexpr (requires {
                    requires is_tuple<Item> && std::tuple_size<Item>::value != sizeof...(K);
                  }) {
      return false;
    } else {
      return (detail::accepts<Parts, share_t<K, Item>> && ...);
    }
  }();

  constexpr explicit fusion(Parts... from) : parts(std::move(from)...) {}

  SHEAF_INLINE value_type identity() const { return {detail::identity(std::get<K>(parts))...}; }

  template <class Item>
  SHEAF_INLINE value_type lift(const Item& item, std::int64_t index) const {
    return {detail::lift(std::get<K>(parts), share_of<K>(item), index)...};
  }

  template <class Item>
  SHEAF_INLINE void absorb(value_type& total, const Item& item, std::int64_t index) const {
    (detail::absorb(std::get<K>(parts), std::get<K>(total), share_of<K>(item), index), ...);
  }

  template <class Right>
  SHEAF_INLINE void join(value_type& left, Right&& right) const {
    // NOLINTNEXTLINE(bugprone-use-after-move): each part takes only its own element.
    (detail::join(std::get<K>(parts), std::get<K>(left), std::get<K>(std::forward<Right>(right))),
     ...);
  }

  SHEAF_INLINE std::tuple<result_t<Parts>...> finish(value_type total) const {
    return {detail::finish(std::get<K>(parts), std::move(std::get<K>(total)))...};
  }

  SHEAF_INLINE value_type resume(const std::tuple<result_t<Parts>...>& result) const {
    return {detail::resume(std::get<K>(parts), std::get<K>(result))...};
  }

  std::size_t accumulator_bytes() const {
    return (detail::accumulator_bytes(std::get<K>(parts)) + ...);
  }

  std::tuple<Parts...> parts;
};

template <class R>
concept fused = requires { typename R::part_types; };

}  // namespace detail

/// Several reducers in one pass, with a std::tuple of their results. One item goes to all of
/// them, and a tuple or pair gives each its own.
template <reducer... Parts>
constexpr auto fuse(Parts... parts) {
  static_assert(sizeof...(Parts) > 0, "sheaf: fuse needs at least one reducer.");
  static_cast<void>((detail::check_reducer<Parts>() && ...));
  return detail::fusion<std::index_sequence_for<Parts...>, Parts...>(std::move(parts)...);
}

}  // namespace sheaf
