// The two sources that folds read: a body along a line, and an array.
#pragma once

#include <sheaf/cpu/dispatch.hpp>
#include <sheaf/cpu/walk.hpp>
#include <sheaf/reduce/body.hpp>
#include <sheaf/reduce/scratch.hpp>

namespace sheaf::detail {

template <class R, class Body, class Indices, class Line>
struct body_items {
  using adapter = reduction_body<R, Body, Indices>;
  static constexpr bool unit = Line::unit;

  /// Runs the body, so call it once for each j.
  SHEAF_INLINE auto operator[](int j) const {
    return along.at(j, [&](auto... index) SHEAF_ALWAYS_INLINE {
      return adapter::item(r, body, along.label[j], index...);
    });
  }
  SHEAF_INLINE void accumulate(const R& /*same*/, value_t<R>& total, int j) const {
    along.at(j, [&](auto... index) SHEAF_ALWAYS_INLINE {
      adapter::accumulate(r, body, total, along.label[j], index...);
    });
  }
  SHEAF_INLINE labels label() const { return along.label; }
  SHEAF_INLINE body_items after(int count) const { return {r, body, along.after(count)}; }

  const R& r;
  const Body& body;
  Line along;
};

template <class T>
struct stored_items {
  static constexpr bool unit = true;

  SHEAF_INLINE const T& operator[](int j) const { return data[j]; }
  template <class R>
  SHEAF_INLINE void accumulate(const R& r, value_t<R>& total, int j) const {
    detail::absorb(r, total, data[j], labelled[j]);
  }
  SHEAF_INLINE labels label() const { return labelled; }
  SHEAF_INLINE stored_items after(int count) const { return {data + count, labelled.after(count)}; }

  /// How many items precede the first one in its cache line, and how many remain of that line.
  SHEAF_INLINE int misalignment() const {
    return static_cast<int>(reinterpret_cast<std::uintptr_t>(data) % cache_line / sizeof(T));
  }
  SHEAF_INLINE int to_alignment() const {
    return static_cast<int>(-reinterpret_cast<std::uintptr_t>(data) % cache_line / sizeof(T));
  }

  const T* data;
  labels labelled;
};

template <class T>
stored_items(const T*, labels) -> stored_items<T>;

template <class Items>
inline constexpr bool is_stored = false;
template <class T>
inline constexpr bool is_stored<stored_items<T>> = true;

template <class Items>
using raw_item_t = std::remove_cvref_t<decltype(std::declval<const Items&>()[0])>;

template <class R, class Body, class... Index>
auto item_of_body(index_list<Index...>)
    -> raw_item_t<body_items<R, Body, index_list<Index...>, line<true, Index...>>>;
template <class R, class Body, class Indices>
using body_item_t = decltype(item_of_body<R, Body>(Indices{}));

template <class R, class Items>
SHEAF_INLINE value_t<R> value_at(const R& r, const Items& items, int j) {
  return detail::lift(r, items[j], items.label()[j]);
}

/// The tree over one lane of the `Rows` rows that start at item `first`.
template <int Rows, int Lanes, class R, class Items>
SHEAF_INLINE value_t<R> join_column(const R& r, const Items& items, int first, int lane) {
  // Clang vectorises "this row, at lane", but not one sum of all three offsets.
  return pairwise<Rows>(r, [&](int k) SHEAF_ALWAYS_INLINE {
    return value_at(r, items.after(first).after(k * Lanes), lane);
  });
}

/// Writes the values of `count` items to `out`.
template <class R, class Items>
SHEAF_INLINE void lift_all(const R& r, Items items, int count, value_t<R>* out) {
  SHEAF_INDEPENDENT
  for (int j = 0; j < count; ++j) out[j] = value_at(r, items, j);
}

/// Writes `count` items to `out`, as they are.
template <class Items, class Item>
SHEAF_INLINE void store_all(Items items, int count, Item* out) {
  SHEAF_INDEPENDENT
  for (int j = 0; j < count; ++j) out[j] = static_cast<Item>(items[j]);
}

/// A visitor that lays lines end to end, each by `write(items, count, out)`.
template <class T, class Write>
struct appending {
  template <class Items>
  SHEAF_INLINE void operator()(const Items& items, int count) {
    write(items, count, out);
    out += count;
  }

  T* out;
  Write write;
};

template <class T, class Write>
appending(T*, Write) -> appending<T, Write>;

template <class T>
inline constexpr bool scalars_only = std::is_arithmetic_v<T>;
template <class... T>
inline constexpr bool scalars_only<std::tuple<T...>> = (scalars_only<T> && ...);

/// Whether items may wait in a buffer.
template <class Item>
concept storable =
    sizeof(Item) <= 128 &&
    (scalars_only<Item> || (std::is_trivially_copyable_v<Item> && std::is_copy_assignable_v<Item>));

/// The kind of code that is only `R`'s, and the kind that also has a body.
template <class R>
inline constexpr code body_code =
    scalars_only<item_t<R>> || large<R> ? code::user_scalars : code::user_structs;
template <class R>
inline constexpr code reducer_code = is_vetted<R> ? code::vetted : body_code<R>;

/// Calls `visit(items, count)` from a vector kernel, for the items from `begin` to `end`.
template <direction Way = direction::kept, class Space, class R, class Body, class Visit>
void visit_items(isa set, const Space& space, const R& r, const Body& body, std::int64_t begin,
                 std::int64_t end, Visit visit) {
  if constexpr (is_array_body<Body>) {
    for (; begin < end; begin += longest_line) {
      visit(stored_items{body.data + begin, labels{first_position(space) + begin, 1}},
            static_cast<int>(lesser(end - begin, longest_line)));
    }
  } else {
    using indices = body_indices<Body, Space>;
    dispatch_walk<body_code<R>, Way>(set, space, [&](auto unit) SHEAF_ALWAYS_INLINE {
      copy_if_cheap<Body> local = body;
      Visit own = visit;  // What it holds can then stay in registers.
      walk(unit, space, indices{}, begin, end,
           [&]<class Line>(const Line& along, int count) SHEAF_ALWAYS_INLINE {
             own(body_items<R, Body, indices, Line>{r, local, along}, count);
           });
    });
  }
}

/// Writes the values of the items from `begin` to `end` to `out`.
template <class Space, class R, class Body>
void evaluate(isa set, const Space& space, const R& r, const Body& body, std::int64_t begin,
              std::int64_t end, value_t<R>* out) {
  visit_items(set, space, r, body, begin, end,
              appending{out, [&r](const auto& items, int count, value_t<R>* to)
                                 SHEAF_ALWAYS_INLINE { lift_all(r, items, count, to); }});
}

}  // namespace sheaf::detail
