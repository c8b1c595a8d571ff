// A rank's items, and what an executor must do with them.
#pragma once

#include <sheaf/index/window.hpp>
#include <sheaf/reduce/executor.hpp>
#include <sheaf/reduce/tree.hpp>

namespace sheaf::detail::across {

template <class Space, class Body>
struct slice {
  std::int64_t size() const { return space.count; }
  /// Among the items of all ranks.
  std::int64_t begin() const { return space.position; }
  std::int64_t end() const { return space.position + space.count; }

  slice part(std::int64_t from, std::int64_t to) const {
    const window<Space> inner{space.space, space.first + (from - begin()), to - from, from};
    if constexpr (is_array_body<Body>) {
      return {inner, {body.data + (from - begin())}};
    } else {
      return {inner, body};
    }
  }

  window<Space> space;
  std::conditional_t<is_array_body<Body>, Body, const Body&> body;
};

template <class Space, class Body>
slice<Space, Body> slice_at(std::int64_t position, const Space& space, const Body& body) {
  return {{space, 0, space.size(), position}, body};
}

/// Calls `visit(from, to)` for each subtree of the fewest that cover `begin` to `end`, where none
/// may have more than `most` leaves.
template <class Visit>
void for_each_subtree(std::int64_t begin, std::int64_t end, std::int64_t most, const Visit& visit) {
  while (begin < end) {
    const std::int64_t next = begin + lesser(subtree_at(begin, end), most);
    visit(begin, next);
    begin = next;
  }
}

/// Specialised for `cpu` and for devices. Each function runs the body once for each item of a slice
/// that isn't empty, and its results are in the host's memory unless it says otherwise:
///
///   values(on, r, items, out)            the value of each item
///   total(on, r, items)                  their reduction, not yet finished
///   subtrees(on, r, items, border)       feeds whole multiples of `least_subtree` to the border
///   runs(on, r, items, length, totals)   folds each `length` items onto their accumulator
///   kept<R>(on, r, items)                their values, where the executor can scan them
///   scan<Kind>(on, r, items, out, start) a scan of stored items that goes on from a value
///   fetch(on, from, to, count)           copies from memory that the executor may own
///   send(on, from, to, count)            and to it
template <class E>
struct slice_backend;

}  // namespace sheaf::detail::across
