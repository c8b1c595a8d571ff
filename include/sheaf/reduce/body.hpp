// Gives every style of reduction body the two forms that back ends call.
#pragma once

#include <sheaf/index/body_index.hpp>
#include <sheaf/reduce/combiner.hpp>
#include <sheaf/reduce/reducer.hpp>

#include <tuple>

namespace sheaf::detail {

enum class body_style : std::uint8_t {
  returns_item,
  takes_combiner,
  takes_value,
  takes_part_combiners,
  takes_part_values,
  unknown,
};

template <class Body, class Indices, class... Parts>
constexpr body_style style_by_parts(const std::tuple<Parts...>*) {
  if constexpr (takes<Body, Indices, combiner<Parts>&...>) {
    return body_style::takes_part_combiners;
  } else if constexpr (takes<Body, Indices, value_t<Parts>&...>) {
    return body_style::takes_part_values;
  } else {
    return body_style::unknown;
  }
}

// The order matters, because trying a generic lambda with the wrong type is a hard error. An
// `auto&` accumulator thus is a combiner.
template <class R, class Body, class Indices>
constexpr body_style style_of() {
  if constexpr (requires { typename R::functor_type; }) {
    return takes<Body, Indices, value_t<R>&> ? body_style::takes_value : body_style::unknown;
  } else if constexpr (takes<Body, Indices>) {
    return body_style::returns_item;
  } else if constexpr (takes<Body, Indices, combiner<R>&>) {
    return body_style::takes_combiner;
  } else if constexpr (takes<Body, Indices, value_t<R>&>) {
    return body_style::takes_value;
  } else if constexpr (fused<R>) {
    return style_by_parts<Body, Indices>(static_cast<const typename R::part_types*>(nullptr));
  } else {
    return body_style::unknown;
  }
}

/// Whether the body would also take a temporary for part K, and so combines into a copy.
template <std::size_t K, class Body, class Indices, class... Values, std::size_t... J>
constexpr bool copies_part(const std::tuple<Values...>*, std::index_sequence<J...>) {
  return takes<Body, Indices, std::conditional_t<J == K, Values, Values&>...>;
}

/// Reports a body that does not suit the reducer, and returns whether it does.
template <class R, class Body, class... Index>
constexpr bool check_body(index_list<Index...>) {
  using indices = index_list<Index...>;
  constexpr body_style style = style_of<R, Body, indices>();
  static_assert(
      style != body_style::unknown,
      "sheaf: the body must be callable as const with one index per dimension or an nd_item, and "
      "either return its item or take a reference to the reducer's value or combiner.");
  if constexpr (style == body_style::returns_item) {
    using item = std::remove_cvref_t<std::invoke_result_t<const Body&, Index...>>;
    static_assert(!std::is_void_v<item>,
                  "sheaf: a body without an accumulator must return its item.");
    if constexpr (std::is_void_v<item>) {
      return false;
    } else {
      static_assert(accepts<R, item>,
                    "sheaf: the items would narrow, or do not convert, to the reducer's type, so "
                    "widen the reducer or cast the items.");
      return accepts<R, item>;
    }
  } else {
    constexpr bool copies = [] {
      if constexpr (style == body_style::takes_value) {
        return takes<Body, indices, value_t<R>>;
      } else if constexpr (style == body_style::takes_part_values) {
        return []<std::size_t... K>(std::index_sequence<K...> all) {
          return (copies_part<K, Body, indices>(static_cast<const value_t<R>*>(nullptr), all) ||
                  ...);
        }(std::make_index_sequence<std::tuple_size_v<value_t<R>>>{});
      } else {
        return false;
      }
    }();
    static_assert(!copies, "sheaf: the body must take its accumulator by non-const reference.");
    // As in `return acc + x[i]`, which oneTBB has users write.
    constexpr bool drops = [] {
      if constexpr (style == body_style::takes_value && !copies) {
        using result = std::invoke_result_t<const Body&, Index..., value_t<R>&>;
        return !std::is_void_v<result> && !std::is_reference_v<result>;
      } else {
        return false;
      }
    }();
    static_assert(
        !drops, "sheaf: a body that takes an accumulator must combine into it and return nothing.");
    return style != body_style::unknown && !copies && !drops;
  }
}

template <class R, class Body, class Indices>
struct reduction_body;

template <class R, class Body, class... Index>
struct reduction_body<R, Body, index_list<Index...>> {
  static constexpr body_style style = style_of<R, Body, index_list<Index...>>();

  /// What the body returns, or what it leaves in a fresh identity.
  SHEAF_INLINE static auto item(const R& r, const Body& body, std::int64_t label, Index... index) {
    if constexpr (style == body_style::returns_item) {
      return call_body(body, Index{index}...);
    } else {
      value_t<R> fresh = detail::identity(r);
      accumulate(r, body, fresh, label, index...);
      return fresh;
    }
  }

  /// Folds the item into `total` in place. `label` is the index that argmin reports.
  SHEAF_INLINE static void accumulate(const R& r, const Body& body, value_t<R>& total,
                                      std::int64_t label, Index... index) {
    if constexpr (style == body_style::returns_item) {
      detail::absorb(r, total, call_body(body, Index{index}...), label);
    } else if constexpr (style == body_style::takes_value) {
      call_body(body, Index{index}..., total);
    } else if constexpr (style == body_style::takes_combiner) {
      combiner<R> handle(r, total, label);
      call_body(body, Index{index}..., handle);
    } else {
      by_parts(r, body, total, label, std::make_index_sequence<std::tuple_size_v<value_t<R>>>{},
               index...);
    }
  }

 private:
  template <std::size_t... K>
  SHEAF_INLINE static void by_parts(const R& r, const Body& body, value_t<R>& total,
                                    std::int64_t label, std::index_sequence<K...>, Index... index) {
    if constexpr (style == body_style::takes_part_values) {
      call_body(body, Index{index}..., std::get<K>(total)...);
    } else {
      const combiner<R> whole(r, total, label);
      std::tuple handles{whole.template part<K>()...};
      call_body(body, Index{index}..., std::get<K>(handles)...);
    }
  }
};

/// Spells out the signature of a body whose accumulator is `auto&`, which hides its index types.
template <class Body, bool Sent, class Accumulator, class... Index>
struct spelled_body {
  SHEAF_INLINE void operator()(Index... index, Accumulator& acc) const {
    call_body(body, index..., acc);
  }
  held<Body, Sent> body;
};

template <class T, std::size_t>
using repeat = T;

/// The body, spelled out if it takes its indices as one of `Index...`, so that they are checked
/// and counted in that type. The space's own type comes first, and is what `auto` takes.
template <class R, bool Sent, class Index, class... Others, class Body, std::size_t... D>
decltype(auto) spell_out(const Body& body, std::index_sequence<D...> rank) {
  using accumulator =
      std::conditional_t<requires { typename R::functor_type; }, value_t<R>, combiner<R>>;
  using signature = void (Body::*)(repeat<Index, D>..., accumulator&) const;
  if constexpr (requires { static_cast<signature>(&Body::operator()); }) {
    return spelled_body<Body, Sent, accumulator, repeat<Index, D>...>{body};
  } else if constexpr (sizeof...(Others) > 0) {
    return spell_out<R, Sent, Others...>(body, rank);
  } else {
    return (body);
  }
}

template <class R, class Space, bool Sent, class Body>
decltype(auto) with_known_indices(const Body& body) {
  if constexpr (!std::is_class_v<Body> || requires { parameters_of(body); } ||
                style_of<R, Body, body_indices<Body, Space>>() == body_style::returns_item) {
    return (body);
  } else {
    return spell_out<R, Sent, typename Space::index_type, int, unsigned, std::int64_t, std::size_t,
                     short>(body, std::make_index_sequence<Space::rank>{});
  }
}

/// The body that reads an array. Back ends know it, and skip what they do for users' code.
template <class T>
struct array_body {
  SHEAF_INLINE const T& operator()(std::int64_t i) const { return data[i]; }
  const T* data;
};

template <class Body>
inline constexpr bool is_array_body = false;
template <class T>
inline constexpr bool is_array_body<array_body<T>> = true;

}  // namespace sheaf::detail
