// The algorithms on a GPU or on the simulator, which differ only in how they launch a kernel.
#pragma once

#include <sheaf/simt/delivery.hpp>
#include <sheaf/simt/device_checks.hpp>
#include <sheaf/simt/kernels/for_each.hpp>
#include <sheaf/simt/kernels/group_reduce.hpp>
#include <sheaf/simt/kernels/leaf_reduce.hpp>
#include <sheaf/simt/kernels/stored_scan.hpp>
#include <sheaf/simt/kernels/tile_reduce.hpp>
#include <sheaf/simt/kernels/tile_scan.hpp>

namespace sheaf::detail {

/// What `sim` and `cuda` have in common. Copies share one queue, and any thread may use them.
class device_executor {
 public:
  /// Returns once all work so far is done. Throws device_error if some has failed.
  void wait() const { queue_.wait(); }
  device_activity activity() const { return queue_.activity(); }
  const queue_handle& queue() const { return queue_; }

 protected:
  explicit device_executor(queue_handle queue) : queue_(queue) {}

 private:
  queue_handle queue_;
};

/// Refuses a shape that a device with this much scratch for each block can't launch.
void check_shape(const queue_call& call, const launch_shape& shape,
                 std::int64_t most_scratch_bytes);

template <class Space, class Body>
auto source_of(queue_call& call, const Space& space, const Body& body) {
  if constexpr (is_array_body<Body>) {
    using item = std::remove_cvref_t<decltype(*body.data)>;
    const void* data = call.input(body.data, static_cast<std::size_t>(space.size()) * sizeof(item));
    return array_source<item>{static_cast<const item*>(data), space.size(), first_position(space)};
  } else {
    return body_source<Space, Body>{flat_space(space), body};
  }
}

template <class E, class Space, class Body>
void launch_loop(const E& on, queue_call& call, const Space& space, const Body& body) {
  const loop_kernel<Space, Body> kernel{flat_space(space), body};
  if (!space.empty()) launch_kernel(on, call, kernel.shape(), kernel);
}

/// `launch_kernel(on, call, shape, kernel)` must be there for `E`.
template <class E>
struct device_backend {
  template <class Space, class Body>
  static void for_each(const E& on, const Space& space, const Body& body) {
    if constexpr (check_device_body<Body>()) {
      queue_call call(on.queue(), "sheaf::parallel_for");
      if constexpr (is_nd_range<Space>) {
        const launch_shape shape = shape_of(call.operation(), space);
        if (!space.empty()) {
          launch_kernel(on, call, shape, group_kernel<Space::dimensions, Body>{space, body});
        }
      } else {
        launch_loop(on, call, space, body);
      }
      call.finish();
    }
  }

  template <class Space, class R, class Body, class Destination>
  static returned_t<R, Destination> reduce(const E& on, const Space& space, const R& r,
                                           const Body& body, const Destination& to) {
    if constexpr (E::is_gpu) check_complex_arithmetic<R, Space, Body>();
    if constexpr (check_device_reduction<R, cell_reducer_t<R>, Body>()) {
      queue_call call(on.queue(), "sheaf::parallel_reduce");
      return launch_reduction(call, r, to, [&](const auto& slots) {
        if constexpr (is_nd_range<Space>) {
          reduce_groups(on, call, space, r, body, slots);
        } else {
          reduce_source(on, call, r, source_of(call, space, body), slots);
        }
      });
    } else {
      __builtin_unreachable();
    }
  }

  template <scan_kind Kind, class Space, class R, class Body, class Out, class Destination>
  static void scan(const E& on, const Space& space, const R& r, const Body& body, Out* out,
                   const Destination& to) {
    if constexpr (E::is_gpu) check_complex_arithmetic<R, Space, Body>();
    if constexpr (check_device_reduction<R, R, Body>()) {
      queue_call call(on.queue(), scan_name<Kind>);
      const auto source = source_of(call, space, body);
      void* const reached = call.output(out, static_cast<std::size_t>(space.size()) * sizeof(Out));
      launch_to(call, to, [&]<class Slots>(const Slots& slots) {
        scan_source(on, call, r, source,
                    scan_output<Kind, Out, Slots>{static_cast<Out*>(reached), slots});
      });
    }
  }

 protected:
  template <class Kernel>
  static void run(const E& on, queue_call& call, const Kernel& kernel) {
    launch_kernel(on, call, kernel.shape(), kernel);
  }

  template <class R, class Source, class Slots>
  static void reduce_source(const E& on, queue_call& call, const R& r, const Source& source,
                            const Slots& slots) {
    if constexpr (reduces_in_tiles<R>) {
      run(on, call, tile_reduce_kernel<R, Source, Slots>(call, r, source, slots));
    } else {
      run(on, call, leaf_reduce_kernel<R, Source, Slots>(call, r, source, slots));
    }
  }

  template <int Dimensions, class R, class Body, class Slots>
  static void reduce_groups(const E& on, queue_call& call, const nd_range<Dimensions>& space,
                            const R& r, const Body& body, const Slots& slots) {
    const launch_shape shape = shape_of(call.operation(), space);
    if (space.empty()) return run(on, call, empty_reduce_kernel<R, Slots>{r, slots});
    launch_kernel(on, call, shape,
                  group_reduce_kernel<Dimensions, R, Body, Slots>(call, space, r, body, slots));
  }

  template <class R, class Source, class Output>
  static void scan_source(const E& on, queue_call& call, const R& r, const Source& source,
                          const Output& output) {
    if constexpr (sizeof(value_t<R>) <= 128) {
      run(on, call, tile_scan_kernel<R, Source, Output>(call, r, source, output));
    } else {
      using step = stored_scan_step<R, Source, Output>;
      stored_scan(step{r, source, output, call.scratch<value_t<R>>(source.size() + 1)},
                  [&](std::int64_t tasks, const step& body) {
                    launch_loop(on, call, range<>(tasks), body);
                  });
    }
  }
};

}  // namespace sheaf::detail
