// Left to itself, nvcc would drop each of these joins from the kernel, and give a wrong result.
#include <sheaf/sheaf.hpp>

#include <complex>
#include <functional>

#if defined(host_operator)
struct value {
  friend value operator+(value a, value b) { return {a.x + b.x}; }
  double x;
};
using operation = std::plus<>;
#elif defined(complex_product)
using value = std::complex<double>;
using operation = std::multiplies<>;
#else
using value = double;
struct operation {
  double operator()(double a, double b) const { return a + b; }
};
#endif

value total(std::span<const value> values) {
  return sheaf::reduce(sheaf::cuda{}, values, sheaf::make_reducer(value{}, operation{}));
}
