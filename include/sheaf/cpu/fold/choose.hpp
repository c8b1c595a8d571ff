// Which fold serves which reducer.
#pragma once

#include <sheaf/cpu/fold/exact_fold.hpp>
#include <sheaf/cpu/fold/fused_fold.hpp>
#include <sheaf/cpu/fold/lane_fold.hpp>
#include <sheaf/cpu/fold/run_fold.hpp>
#include <sheaf/cpu/fold/search_fold.hpp>
#include <sheaf/cpu/fold/serial_fold.hpp>
#include <sheaf/cpu/fold/spread_fold.hpp>
#include <sheaf/reduce/lanes.hpp>

namespace sheaf::detail {

template <class R, int Imposed>
constexpr auto choose_fold();

/// `Imposed` is the lane count that `with_lanes` put on an enclosing `fuse`, or 0.
template <class R, int Imposed = 0>
using fold_for = typename decltype(choose_fold<R, Imposed>())::type;

template <class R, int Imposed, class... Parts>
constexpr auto fuse_folds(const std::tuple<Parts...>*) {
  return std::type_identity<
      fused_fold<R, std::index_sequence_for<Parts...>, fold_for<Parts, Imposed>...>>{};
}

template <class R, int Imposed>
constexpr auto choose_fold() {
  if constexpr (large<R> && !order_independent<R>) {
    return std::type_identity<run_fold<R>>{};
  } else if constexpr (sums_exactly<R>) {
    return std::type_identity<exact_fold<R>>{};
  } else if constexpr (has_parts<R>) {
    return fuse_folds<R, lanes_for_parts<R, Imposed>>(
        static_cast<const typename R::part_types*>(nullptr));
  } else if constexpr (requires { R::seeks; }) {
    return std::type_identity<search_fold<R>>{};
  } else if constexpr (!order_independent<R>) {
    return std::type_identity<lane_fold<R, Imposed != 0 ? Imposed : lanes_of<R>>>{};
  } else if constexpr (std::floating_point<value_t<R>>) {
    return std::type_identity<spread_fold<R>>{};
  } else {
    return std::type_identity<serial_fold<R>>{};
  }
}

}  // namespace sheaf::detail
