// Common calls, whose code is looked at and never run.
#include <sheaf/sheaf.hpp>

void common_calls(const sheaf::cuda& gpu, std::span<float> x, std::span<double> y,
                  std::span<int> k) {
  sheaf::reduce(gpu, x, sheaf::sum<float>{});
  sheaf::reduce(gpu, y, sheaf::sum<double>{});
  sheaf::reduce(gpu, k, sheaf::sum<int>{});
  sheaf::reduce(gpu, x, sheaf::argmin<float>{});
  sheaf::reduce(gpu, x, sheaf::fuse(sheaf::min<float>{}, sheaf::max<float>{}));
  sheaf::reduce(gpu, y, sheaf::moments<double>{});
  sheaf::inclusive_scan(gpu, x, x, sheaf::sum<float>{});
  sheaf::exclusive_scan(gpu, y, y, sheaf::sum<double>{});
  sheaf::parallel_for(gpu, sheaf::range(y.size()),
                      [=] SHEAF_FN(std::int64_t i) { y[i] += 2 * y[i]; });
  sheaf::parallel_reduce(gpu, sheaf::range(y.size()), sheaf::sum<double>{},
                         [=] SHEAF_FN(std::int64_t i) { return x[i] * y[i]; });
  sheaf::parallel_reduce(gpu, sheaf::md_range(y.size() / 100, 100), sheaf::sum<double>{},
                         [=] SHEAF_FN(int i, int j) { return y[(i * 100) + j]; });
  sheaf::parallel_reduce(gpu, sheaf::nd_range(x.size(), 256), sheaf::sum<float>{},
                         [=] SHEAF_FN(sheaf::nd_item<1> item) { return x[item.global_id(0)]; });
}
