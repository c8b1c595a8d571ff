// Shapes and types off the usual path. They have a mean of their own.
#include "peers.hpp"

namespace bench {
namespace {

template <class Total, class T>
void add_widening(const char* name, const T* x) {
  operation& op = add_operation(name, family::untuned).with(library::sheaf, [=](index n) {
    return sheaf::reduce(cpu(), first(n, x), sheaf::sum<Total>{});
  });
  add_sum_peers(op, Total{}, [x](index i) { return x[i]; });
}

/// Sums `body` over `space(n)`. Peers sum `item(k)` for k below `units(n)`.
void add_shape(const char* name, auto space, auto body, auto units, auto item) {
  operation& op = add_operation(name, family::untuned).with(library::sheaf, [=](index n) {
    return sheaf::parallel_reduce(cpu(), space(n), sheaf::sum<double>{}, body);
  });
  add_sum_peers_over(op, units, item);
}

void add_box(const char* name, index side, const double* x) {
  const auto body = [=](index i, index j, index k) { return x[(((i * side) + j) * side) + k]; };
  const auto planes = [side](index n) { return n / (side * side); };
  const auto plane = [=](index i) {
    double acc = 0;
    for (index j = 0; j < side; ++j) {
      for (index k = 0; k < side; ++k) acc += body(i, j, k);
    }
    return acc;
  };
  add_shape(
      name, [=](index n) { return sheaf::md_range(planes(n), side, side); }, body, planes, plane);
}

}  // namespace

void add_untuned() {
  const double* x = data<double>();
  const auto read = [x](index i) { return x[i]; };

  add_widening<index>("sum uint8 as int64", data<std::uint8_t>());
  add_widening<double>("sum uint8 as double", data<std::uint8_t>());
  add_shape(
      "sum, step 2", [](index n) { return sheaf::range(0, n, 2); }, read,
      [](index n) { return n / 2; }, [x](index k) { return x[2 * k]; });
  add_shape(
      "sum, downwards",
      [](index n) { return sheaf::range(most_items - 1, most_items - 1 - n, -1); }, read,
      std::identity{}, [x](index k) { return x[most_items - 1 - k]; });
  add_box("sum, n x 3 x 3", 3, x);
  add_box("sum, n x 10 x 10", 10, x);
}

}  // namespace bench
