// sheaf::parallel_reduce with scalar reducers, over each style and cost of body.
#include "peers.hpp"

namespace bench {
namespace {

template <class R, class Body>
operation& add_body(const char* name, int bytes_read, const R& reducer, const Body& body) {
  return add_operation(name, family::reduction, bytes_read).with(library::sheaf, [=](index n) {
    return sheaf::parallel_reduce(cpu(), sheaf::range(n), reducer, body);
  });
}

template <class Item>
void add_sum(const char* name, int bytes_read, const Item& item, load work = load::even) {
  add_sum_peers(add_body(name, bytes_read, sheaf::sum<double>{}, item), 0.0, item, work);
}

struct squares {
  using value_type = double;
  void operator()(index i, double& acc) const { acc += x[i] * x[i]; }
  const double* x;
};

void add_box(const double* x, const double* y) {
  constexpr index columns = 500;
  const auto item = [=](index i, index j) { return x[(i * columns) + j] * y[(i * columns) + j]; };
  operation& op = add_operation("dot md_range", family::reduction, 16);
  op.with(library::sheaf, [=](index n) {
    return sheaf::parallel_reduce(cpu(), sheaf::md_range(n / columns, columns),
                                  sheaf::sum<double>{}, item);
  });
  const auto row = [=](index i) {
    double acc = 0;
#pragma omp simd reduction(+ : acc)
    for (index j = 0; j < columns; ++j) acc += item(i, j);
    return acc;
  };
  // Peers share out the rows, and vectorise along each.
  add_sum_peers_over(op, [](index n) { return n / columns; }, row);
}

}  // namespace

void add_bodies() {
  const double* x = data<double>();
  const double* y = data<double, 1>();
  const float* f = data<float>();

  add_sum("dot double", 16, [=](index i) { return x[i] * y[i]; });
  add_box(x, y);

  operation& functor = add_operation("functor, onto", family::reduction, 8);
  functor.with(library::sheaf, [=](index n) {
    double total = 1;
    sheaf::parallel_reduce(cpu(), sheaf::range(n), squares{x}, sheaf::onto(total));
    return total;
  });
  add_sum_peers(functor, 0.0, [=](index i) { return x[i] * x[i]; });

  const auto large = [=](index i) { return f[i] > 1.25F; };
  add_sum_peers(add_body("count", 4, sheaf::count{}, large), index{}, large);
  // True for all, so that no peer could stop early.
  const auto positive = [=](index i) { return f[i] > 0; };
  add_and_peers(add_body("all", 4, sheaf::all{}, positive), 1, positive);

  add_sum("sum costly", 0, [=](index i) { return costly(x[i]); });
  add_sum("sum skewed", 0, [=](index i) { return skewed(x[i], i, current_items); }, load::uneven);
}

}  // namespace bench
