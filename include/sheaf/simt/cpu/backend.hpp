// Connects sheaf::cpu to the algorithms, for an nd_range.
#pragma once

#include <sheaf/simt/cpu/reduce.hpp>

namespace sheaf::detail {

template <int Dimensions, class Body>
struct cpu_group_loop {
  SHEAF_ALWAYS_INLINE void operator()(nd_item<Dimensions> item) const {
    static_cast<void>(call_body(body, std::move(item)));
  }
  copy_if_cheap<Body> body;
};

template <>
struct group_backend<cpu> {
  template <int Dimensions, class Body>
  [[gnu::noinline]] static void for_each(const cpu& on, const nd_range<Dimensions>& space,
                                         const Body& body) {
    if constexpr (!compiling_for_gpu) {
      const launch_shape shape = shape_of("sheaf::parallel_for", space);
      const default_float_mode mode;
      share_out(on, shape.blocks, [&](std::int64_t first, std::int64_t last) {
        const cpu_group_loop<Dimensions, Body> visit{body};
        run_groups<code::user_scalars>(on.instructions(), space, first, last, visit, visit);
      });
    }
  }

  template <int Dimensions, class R, class Body, class Destination>
  [[gnu::noinline]] static returned_t<R, Destination> reduce(const cpu& on,
                                                             const nd_range<Dimensions>& space,
                                                             const R& r, const Body& body,
                                                             const Destination& to) {
    if constexpr (compiling_for_gpu) {
      __builtin_unreachable();
    } else {
      shape_of("sheaf::parallel_reduce", space);
      return conclude(r, space.size(), to, [&] { return run_group_reduction(on, space, r, body); });
    }
  }
};

}  // namespace sheaf::detail
