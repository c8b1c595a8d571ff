// A scatter on a GPU or the simulator: all threads share one table, through atomics.
#pragma once

#include <sheaf/scatter/scatter.hpp>
#include <sheaf/simt/device_backend.hpp>

namespace sheaf::detail {

template <class R>
struct clear_bin {
  SHEAF_INLINE void operator()(std::int64_t bin) const { table.clear(r, bin); }
  R r;
  value_table<R> table;
};

template <class Space, class R, class Body>
struct scatter_item {
  SHEAF_INLINE void operator()(std::int64_t position) const {
    scatter<R> to(r, table, space.label(position));
    space.call(body, position, to);
  }
  flat_space<Space> space;
  R r;
  Body body;
  table_for<R> table;
};

template <class R, class Destination>
struct write_bin {
  SHEAF_INLINE void operator()(std::int64_t bin) const {
    bin_writer<R>(r, &table, 1).write(bin, to);
  }
  R r;
  table_for<R> table;
  Destination to;
};

/// A kernel can't allocate, so all planes that a `T` can reach are there. Only those that are used
/// are ever touched, and they are left zero.
template <class T>
exact_table exact_table_on_device(queue_call& call, std::int64_t bins) {
  using limits = std::numeric_limits<T>;
  const int lowest = double_parts(limits::denorm_min()).position / plane_positions;
  const int planes = (double_parts(limits::max()).position / plane_positions) - lowest + 2;
  return {.addresses = call.flags(plane_count),
          .bins = bins,
          .shared = true,
          .ready = reinterpret_cast<wide_cell*>(call.counters(2 * planes * bins)),
          .lowest_plane = lowest};
}

template <sends_code E, class Space, class R, class Body, class Destination>
void run_scatter(const E& on, const Space& space, const Destination& to, const R& r,
                 const Body& body) {
  if constexpr (check_device_reduction<R, R, Body>()) {
    queue_call call(on.queue(), "sheaf::scatter_reduce");
    const auto bins = static_cast<std::int64_t>(to.count);
    launch_to(call, to, [&](const Destination& slots) {
      table_for<R> table{};
      if constexpr (scatters_exactly<R>) {
        table = exact_table_on_device<result_t<R>>(call, bins);
      } else {
        table = {call.scratch<typename value_table<R>::cell>(bins), bins, true};
        launch_loop(on, call, range<>(bins), clear_bin<R>{r, table});
      }
      launch_loop(on, call, range<>(space.size()),
                  scatter_item<Space, R, Body>{flat_space(space), r, body, table});
      launch_loop(on, call, range<>(bins), write_bin<R, Destination>{r, table, slots});
    });
  }
}

}  // namespace sheaf::detail
