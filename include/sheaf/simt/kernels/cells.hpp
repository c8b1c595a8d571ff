// An accumulator in device memory is a row of cells, which threads can work on side by side: the
// elements of a large array, or else the whole value.
#pragma once

#include <sheaf/reduce/destination.hpp>
#include <sheaf/simt/kernels/tuning.hpp>
#include <sheaf/simt/thread.hpp>

#include <new>

namespace sheaf::detail {

template <class R>
concept split_in_cells = array_reducer<R> && large<R>;

template <class R>
SHEAF_INLINE const auto& cell_reducer(const R& r) {
  if constexpr (split_in_cells<R>) {
    return r.element();
  } else {
    return r;
  }
}

template <class R>
using cell_reducer_t = std::remove_cvref_t<decltype(cell_reducer(std::declval<const R&>()))>;
template <class R>
using cell_t = value_t<cell_reducer_t<R>>;

template <class R>
SHEAF_INLINE std::int64_t cells_of(const R& r) {
  if constexpr (split_in_cells<R>) {
    return static_cast<std::int64_t>(r.length());
  } else {
    return 1;
  }
}

template <class R>
SHEAF_INLINE cell_t<R>& cell_in(value_t<R>& value, [[maybe_unused]] std::int64_t j) {
  if constexpr (split_in_cells<R>) {
    return value[static_cast<std::size_t>(j)];
  } else {
    return value;
  }
}

/// A destination for the row of lanes that a subtree comes to, before they are joined. The items
/// must fill every lane.
template <class Cell>
struct to_lanes {
  Cell* cells;
};

/// Calls `fold(accumulator)` on a fresh identity, and leaves that in `cells`.
template <class R, class Fold>
SHEAF_INLINE void fold_into_cells(const R& r, cell_t<R>* cells, const Fold& fold) {
  using value = value_t<R>;
  if constexpr (plain<value> && sizeof(value) <= tuning::private_accumulator_bytes) {
    value total = detail::identity(r);
    fold(total);
    *reinterpret_cast<value*>(cells) = total;
  } else {
    for (std::int64_t j = 0; j < cells_of(r); ++j) {
      ::new (static_cast<void*>(cells + j)) cell_t<R>(detail::identity(cell_reducer(r)));
    }
    if constexpr (plain<value>) {
      fold(*reinterpret_cast<value*>(cells));
    } else {
      alignas(value) std::array<std::byte, sizeof(value)> room;
      fold(*::new (static_cast<void*>(room.data())) value(cells, r.length()));
    }
  }
}

/// `deliver`, without copies of a large value: a GPU reserves the stack for every thread it has.
template <class R, class Destination>
SHEAF_INLINE void deliver_in_place(const R& r, const value_t<R>& total, std::int64_t items,
                                   const Destination& to) {
  constexpr bool as_it_is = large<R> && std::same_as<typename Destination::slot_type, value_t<R>> &&
                            !requires { r.finish(total); } && !requires { r.resume(total); };
  if constexpr (!as_it_is) {
    deliver(r, total, items, to);
  } else if constexpr (!Destination::joins) {
    *to.slots = total;
  } else if (items > 0) {
    detail::join(r, *to.slots, total);
  }
}

/// A block's threads deliver `total(j)` for each cell j, which has a slot of its own.
template <class R, class Destination, class Total>
SHEAF_INLINE void deliver_cells(const thread& t, const R& r, std::int64_t items,
                                const Destination& to, const Total& total) {
  for (std::int64_t j = t.rank; j < cells_of(r); j += t.size) {
    deliver_in_place(cell_reducer(r), total(j), items,
                     Destination{to.slots + j, split_in_cells<R> ? 1 : to.count});
  }
}

}  // namespace sheaf::detail
