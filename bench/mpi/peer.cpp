#include "peer.hpp"

namespace {

double sum(const double* x, const double* /*y*/, std::int64_t count) {
  double total = 0;
#pragma omp parallel for simd reduction(+ : total)
  for (std::int64_t i = 0; i < count; ++i) total += x[i];
  return total;
}

double dot(const double* x, const double* y, std::int64_t count) {
  double total = 0;
#pragma omp parallel for simd reduction(+ : total)
  for (std::int64_t i = 0; i < count; ++i) total += x[i] * y[i];
  return total;
}

}  // namespace

const peer_loops PEER{sum, dot};
