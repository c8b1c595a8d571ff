// Times reductions over an nd_range on the CPU beside DPC++.
#include <sheaf/sheaf.hpp>

#include <algorithm>
#include <cstdio>

#include "../duel.hpp"
#include "sycl_peer.hpp"

namespace {

using std::int64_t;
namespace peer = bench::sycl_peer;

template <class Call>
bench::batch repeat(Call call) {
  return [call](int calls) {
    for (int k = 0; k < calls; ++k) {
      [[maybe_unused]] const volatile float kept = call();
    }
  };
}

}  // namespace

int main() try {
  constexpr int64_t most = int64_t{1} << 27;
  float* const x = peer::allocate(most);
  float* const y = peer::allocate(most);
  std::fill_n(x, most, 0.5F);
  std::fill_n(y, most, 1.5F);
  const sheaf::cpu cpu;
  const sheaf::sum<float> sum;
  const std::array<int64_t, 5> sizes{1 << 10, 1 << 15, 1 << 18, 1 << 22, most};
  bench::print_duel_heading("DPC++");

  for (const int group : {256, 49}) {
    for (const int64_t size : sizes) {
      const int64_t n = size / group * group;
      const auto body = [=](sheaf::nd_item<1> item, sheaf::combiner<sheaf::sum<float>>& acc) {
        acc += x[item.global_linear_id()];
      };
      bench::duel(group == 256 ? "sum, groups of 256" : "sum, groups of 49", n, repeat([&] {
                    return sheaf::parallel_reduce(cpu, sheaf::nd_range(n, group), sum, body);
                  }),
                  repeat([&] { return peer::sum(x, n, group); }));
    }
  }
  for (const int64_t n : sizes) {
    const int64_t columns = std::min<int64_t>(n / 4, 1024);
    const sheaf::nd_range space({n / columns, columns}, {4, 64});
    const auto body = [=](sheaf::nd_item<2> item) {
      return x[item.global_linear_id()] * y[item.global_linear_id()];
    };
    bench::duel("dot, groups of 4 x 64", n,
                repeat([&] { return sheaf::parallel_reduce(cpu, space, sum, body); }),
                repeat([&] { return peer::dot_2d(x, y, n / columns, columns); }));
  }
  for (const int64_t n : std::span(sizes).first(4)) {
    sheaf::nd_range space(n, 256);
    const auto slot = space.add_scratch<float>(256);
    const auto body = [=](sheaf::nd_item<1> item) {
      item.scratch(slot)[item.local_id(0)] = x[item.global_id(0)];
      item.barrier();
      return item.scratch(slot)[item.local_id(0) ^ 1];
    };
    bench::duel("sum after a barrier", n,
                repeat([&] { return sheaf::parallel_reduce(cpu, space, sum, body); }),
                repeat([&] { return peer::sum_after_barrier(x, n, 256); }));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
