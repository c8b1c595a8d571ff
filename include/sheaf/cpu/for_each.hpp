#pragma once

#include <sheaf/cpu/dispatch.hpp>
#include <sheaf/cpu/schedule.hpp>
#include <sheaf/cpu/walk.hpp>

namespace sheaf::detail {

/// Runs `work(begin, end)` over 0 to `units`, on threads if that pays.
template <class Work>
void share_out(const cpu& on, std::int64_t units, const Work& work) {
  schedule plan(on.threads(), history_of<Work>, units);
  if (plan.run_alone(work)) return;
  alignas(cache_line) const auto block = [work](std::int64_t, std::int64_t begin,
                                                std::int64_t end) { work(begin, end); };
  plan.run_blocks(block);
}

template <class Space, class Body>
struct cpu_loop {
  void operator()(std::int64_t begin, std::int64_t end) const {
    dispatch_walk<code::user_scalars, direction::free>(
        set, space, [&](auto unit) SHEAF_ALWAYS_INLINE {
          copy_if_cheap<Body> local = body;
          const auto call = [&local](auto... index) SHEAF_ALWAYS_INLINE {
            static_cast<void>(call_body(local, decltype(index){index}...));
          };
          walk(unit, space, body_indices<Body, Space>{}, begin, end,
               [&call](auto along, int count) SHEAF_ALWAYS_INLINE {
                 SHEAF_INDEPENDENT
                 for (int j = 0; j < count; ++j) along.at(j, call);
               });
        });
  }

  isa set;
  Space space;
  copy_if_cheap<Body> body;
};

}  // namespace sheaf::detail
