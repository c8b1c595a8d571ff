// Connects sheaf::cpu to the algorithms.
#pragma once

#include <sheaf/cpu/cpu.hpp>
#include <sheaf/cpu/float_mode.hpp>
#include <sheaf/cpu/for_each.hpp>
#include <sheaf/cpu/reduce.hpp>
#include <sheaf/cpu/scan.hpp>
#include <sheaf/reduce/destination.hpp>
#include <sheaf/reduce/executor.hpp>

namespace sheaf::detail {

/// Sends the value that `run()` comes to, over `items` items, where the caller wants it.
template <class R, class Destination, class Run>
returned_t<R, Destination> conclude(const R& r, std::int64_t items, const Destination& to,
                                    const Run& run) {
  const default_float_mode mode;
  if constexpr (std::same_as<Destination, to_caller>) {
    result_t<R> result = detail::finish(r, run());
    pin(result);
    return result;
  } else {
    deliver(r, run(), items, to);
  }
}

// Not inlined, so that a nested call isn't copied into each kernel of the outer one.
template <>
struct backend<cpu> {
  template <class Space, class Body>
  [[gnu::noinline]] static void for_each(const cpu& on, const Space& space, const Body& body) {
    if constexpr (!compiling_for_gpu) {
      const default_float_mode mode;
      share_out(on, space.size(), cpu_loop<Space, Body>{on.instructions(), space, body});
    }
  }

  template <class Space, class R, class Body, class Destination>
  [[gnu::noinline]] static returned_t<R, Destination> reduce(const cpu& on, const Space& space,
                                                             const R& r, const Body& body,
                                                             const Destination& to) {
    if constexpr (compiling_for_gpu) {
      __builtin_unreachable();
    } else {
      return conclude(r, space.size(), to, [&] { return run_reduction(on, space, r, body); });
    }
  }

  template <scan_kind Kind, class Space, class R, class Body, class Out, class Destination>
  [[gnu::noinline]] static void scan(const cpu& on, const Space& space, const R& r,
                                     const Body& body, Out* out, const Destination& to) {
    const default_float_mode mode;
    if constexpr (compiling_for_gpu) {
      __builtin_unreachable();
    } else if constexpr (std::same_as<Destination, to_caller>) {
      run_scan<Kind>(on, space, r, body, out, nullptr);
    } else if constexpr (Destination::joins) {
      const value_t<R> old = old_value(r, to);
      store(r, run_scan<Kind>(on, space, r, body, out, &old), to);
    } else {
      store(r, run_scan<Kind>(on, space, r, body, out, nullptr), to);
    }
  }
};

}  // namespace sheaf::detail
