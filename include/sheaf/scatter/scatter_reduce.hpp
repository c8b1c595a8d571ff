#pragma once

#include <sheaf/scatter/on_cpu.hpp>
#include <sheaf/scatter/on_device.hpp>

namespace sheaf {
namespace detail {

template <class Space, class R, class Body, class Slot>
constexpr bool check_scatter() {
  constexpr bool free_order = scatters_exactly<R> || (order_independent<R> && plain<value_t<R>>);
  static_assert(free_order,
                "sheaf: scatter_reduce takes a sum of floats or doubles, or a reducer whose result "
                "can't depend on order and whose value is trivially copyable.");
  constexpr bool callable =
      !is_nd_range<Space> && takes<Body, body_indices<Body, Space>, scatter<R>&>;
  static_assert(
      callable || !free_order,
      "sheaf: scatter_reduce takes a range or an md_range, and a body that takes one index "
      "per dimension and then a sheaf::scatter<reducer>&.");
  constexpr bool fits = std::same_as<Slot, result_t<R>>;
  static_assert(fits || !callable || !free_order,
                "sheaf: the bins must be writable and of the reducer's result type.");
  return free_order && callable && fits;
}

}  // namespace detail

/// Reduces into many bins at once: `body(indices..., to)` combines any items into `to[bin]`. Float
/// sums are exact, so no order can change a result. The bins are a span or a contiguous container,
/// whose old values are joined too, or `into(span)`, which overwrites them. If a body throws, no
/// bin is written.
template <class E, class Space, class Bins, class R, class Body>
void scatter_reduce(const E& on, const Space& space, Bins&& bins, const R& r, const Body& body) {
  if constexpr (!detail::is_destination<std::remove_cvref_t<Bins>>) {
    if constexpr (detail::check_contiguous<std::remove_reference_t<Bins>>()) {
      sheaf::scatter_reduce(on, space, onto(std::span(bins)), r, body);
    }
  } else if constexpr (detail::check_launch<E, Space>() && detail::check_reducer<R>()) {
    using slot = typename std::remove_cvref_t<Bins>::slot_type;
    if constexpr (detail::check_scatter<Space, R, std::decay_t<Body>, slot>()) {
      detail::check_indices("sheaf::scatter_reduce: for the body's parameter, index", space,
                            detail::body_indices<std::decay_t<Body>, Space>{});
      detail::run_scatter(on, space, bins, r, static_cast<detail::body_ref<Body>>(body));
    }
  }
}

}  // namespace sheaf
