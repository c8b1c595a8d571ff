// Exact sums, beside the peers' inexact ones.
#include "peers.hpp"

namespace bench {
namespace {

template <class T>
void add_exact_sum(const char* name) {
  const T* x = data<T>();
  operation& op = add_operation(name, family::exact, sizeof(T));
  op.with(library::sheaf,
          [=](index n) { return sheaf::reduce(cpu(), first(n, x), sheaf::exact_sum<T>{}); });
  add_sum_peers(op, T{}, [x](index i) { return x[i]; });
  op.with(library::stl, [x](index n) { return std::reduce(std::execution::par_unseq, x, x + n); });
}

void add_scatter(const char* name, index count) {
  using sum = sheaf::sum<double>;
  const double* weight = data<double>();
  double* bins = data<double, 3>();
  const auto bin_of = [count](index i) { return ((i * 0x9E3779B1) >> 8) & (count - 1); };
  operation& op = add_operation(name, family::exact);
  op.with(library::sheaf, [=](index n) {
    sheaf::scatter_reduce(cpu(), sheaf::range(n), std::span(bins, count), sum{},
                          [=](index i, sheaf::scatter<sum>& to) { to[bin_of(i)] += weight[i]; });
  });
  op.with(library::openmp, [=](index n) {
#pragma omp parallel for reduction(+ : bins[ : count])
    for (index i = 0; i < n; ++i) bins[bin_of(i)] += weight[i];
  });
  op.with(library::openmp, [=](index n) {
#pragma omp parallel for
    for (index i = 0; i < n; ++i) {
#pragma omp atomic
      bins[bin_of(i)] += weight[i];
    }
  });
}

}  // namespace

void add_exact() {
  add_exact_sum<float>("exact sum float");
  add_exact_sum<double>("exact sum double");
  add_scatter("scatter, 256 bins", 256);
  add_scatter("scatter, 262144 bins", 1 << 18);
}

}  // namespace bench
