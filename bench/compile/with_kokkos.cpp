#include <Kokkos_Core.hpp>

double dot(const double* x, const double* y, std::int64_t n) {
  double total = 0;
  Kokkos::parallel_reduce(n, [=](std::int64_t i, double& acc) { acc += x[i] * y[i]; }, total);
  return total;
}
