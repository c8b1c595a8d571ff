// The join is host code. Left to itself, nvcc would warn and drop the call.
#include <sheaf/sheaf.hpp>

struct host_only {
  double operator()(double a, double b) const { return a + b; }
};

double total(std::span<const double> values) {
  return sheaf::reduce(sheaf::cuda{}, values, sheaf::make_reducer(0.0, host_only{}));
}
