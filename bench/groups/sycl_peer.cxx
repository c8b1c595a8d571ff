#include "sycl_peer.hpp"

#include <sycl/sycl.hpp>

namespace bench::sycl_peer {
namespace {

sycl::queue& queue() {
  static sycl::queue cpu(sycl::cpu_selector_v, sycl::property::queue::in_order{});
  return cpu;
}

template <class Submit>
float reduce(const Submit& submit) {
  static float* const total = allocate(1);
  const auto add = [] {
    return sycl::reduction(total, sycl::plus<>{},
                           sycl::property::reduction::initialize_to_identity{});
  };
  queue().submit([&](sycl::handler& command) { submit(command, add()); }).wait();
  return *total;
}

}  // namespace

float* allocate(std::int64_t count) { return sycl::malloc_shared<float>(count, queue()); }

float sum(const float* x, std::int64_t items, int group) {
  return reduce([=](sycl::handler& command, auto add) {
    command.parallel_for(
        sycl::nd_range<1>(items, group), add,
        [=](sycl::nd_item<1> item, auto& acc) { acc += x[item.get_global_linear_id()]; });
  });
}

float dot_2d(const float* x, const float* y, std::int64_t rows, std::int64_t columns) {
  return reduce([=](sycl::handler& command, auto add) {
    const sycl::nd_range<2> space(sycl::range<2>(rows, columns), {4, 64});
    command.parallel_for(space, add, [=](sycl::nd_item<2> item, auto& acc) {
      acc += x[item.get_global_linear_id()] * y[item.get_global_linear_id()];
    });
  });
}

float sum_after_barrier(const float* x, std::int64_t items, int group) {
  return reduce([=](sycl::handler& command, auto add) {
    const sycl::local_accessor<float> shared(group, command);
    command.parallel_for(sycl::nd_range<1>(items, group), add,
                         [=](sycl::nd_item<1> item, auto& acc) {
                           shared[item.get_local_id(0)] = x[item.get_global_id(0)];
                           sycl::group_barrier(item.get_group());
                           acc += shared[item.get_local_id(0) ^ 1];
                         });
  });
}

}  // namespace bench::sycl_peer
