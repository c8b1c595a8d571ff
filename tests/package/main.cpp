#include <sheaf/sheaf.hpp>

int main() try {
  const double total = sheaf::parallel_reduce(sheaf::cpu{{.threads = 3}}, sheaf::range(10'000'000),
                                              sheaf::sum<double>{}, [](int i) { return i; });
  const int items = sheaf::parallel_reduce(sheaf::sim{}, sheaf::nd_range(245, 49),
                                           sheaf::sum<int>{}, [](sheaf::nd_item<1>) { return 1; });
  return total == 49'999'995'000'000.0 && items == 245 ? 0 : 1;
} catch (...) {
  return 2;
}
