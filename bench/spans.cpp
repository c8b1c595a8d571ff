// sheaf::reduce over spans, with the scalar reducers.
#include "peers.hpp"

namespace bench {
namespace {

template <class T, class R>
operation& add_span(const char* name, const R& reducer, const T* x = data<T>()) {
  return add_operation(name, family::reduction, sizeof(T)).with(library::sheaf, [=](index n) {
    return sheaf::reduce(cpu(), first(n, x), reducer);
  });
}

template <class T>
auto reading(const T* x = data<T>()) {
  return [x](index i) { return x[i]; };
}

template <class T>
void add_sum(const char* name) {
  operation& op = add_span<T>(name, sheaf::sum<T>{});
  add_sum_peers(op, T{}, reading<T>());
  op.with(library::stl,
          [x = data<T>()](index n) { return std::reduce(std::execution::par_unseq, x, x + n); });
}

void add_argmin() {
  using found = sheaf::indexed<float>;
  const float* x = data<float>();
  operation& op = add_span<float>("argmin float", sheaf::argmin<float>{});
  const peer_job job{found{HUGE_VALF, -1},
                     [x](found& acc, index i) {
                       if (x[i] < acc.value) acc = {x[i], i};
                     },
                     [](const found& a, const found& b) {
                       return b.value < a.value || (b.value == a.value && b.index < a.index) ? b
                                                                                             : a;
                     }};
  add_struct_peers(op, job, nullptr);
  op.with(library::stl,
          [x](index n) { return std::min_element(std::execution::par_unseq, x, x + n); });
}

}  // namespace

void add_spans() {
  add_sum<float>("sum float");
  add_sum<double>("sum double");
  add_sum<int>("sum int32");

  // Factors so near to 1 that no product of them leaves the normal range.
  auto* factors = data<double, 2>();
  for (index i = 0; i < most_items; ++i) factors[i] = 1 + ((factors[i] - 1) * 1e-6);
  add_product_peers(add_span<double>("product double", sheaf::product<double>{}, factors), 1.0,
                    reading(factors));

  add_min_peers(add_span<float>("min float", sheaf::min<float>{}), HUGE_VALF, reading<float>());
  add_max_peers(add_span<int>("max int32", sheaf::max<int>{}), 0, reading<int>());
  add_max_peers(add_span<double>("nanmax double", sheaf::nanmax<double>{}), -HUGE_VAL,
                reading<double>());
  add_xor_peers(add_span<index>("bit_xor int64", sheaf::bit_xor<index>{}), index{},
                reading<index>());
  add_argmin();
}

}  // namespace bench
