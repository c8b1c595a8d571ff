#include <sheaf/sheaf.hpp>

int main() try {
  const double total = sheaf::parallel_reduce(sheaf::cpu{{.threads = 3}}, sheaf::range(10'000'000),
                                              sheaf::sum<double>{}, [](int i) { return i; });
  return total == 49'999'995'000'000.0 ? 0 : 1;
} catch (...) {
  return 2;
}
