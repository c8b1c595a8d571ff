#include <sheaf/sheaf.hpp>

// NOLINTNEXTLINE(misc-use-internal-linkage): else nothing would be compiled.
double dot(const double* x, const double* y, std::int64_t n) {
  return sheaf::parallel_reduce(sheaf::cpu{}, sheaf::range(n), sheaf::sum<double>{},
                                [=](std::int64_t i) { return x[i] * y[i]; });
}
