// Times calls on a GPU beside CUB's, whose scratch is allocated beforehand. Results stay on the
// device, and each batch of calls ends with one wait.
#include <sheaf/sheaf.hpp>

#include <thrust/iterator/counting_iterator.h>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "../duel.hpp"

namespace {

constexpr int most_items = 1 << 28;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class Ours, class Theirs>
void compare(const sheaf::cuda& gpu, const char* name, const Ours& ours, const Theirs& theirs) {
  for (const int n : {1000, 1 << 14, 1 << 17, 1'000'003, 1 << 23, 1 << 26, most_items}) {
    std::size_t bytes = 0;
    check(theirs(nullptr, bytes, n));
    sheaf::buffer<char> room(bytes);
    char* const scratch = room.write(gpu).data();
    bench::duel(
        name, n,
        [&](int calls) {
          for (int k = 0; k < calls; ++k) ours(n);
          gpu.wait();
        },
        [&](int calls) {
          for (int k = 0; k < calls; ++k) check(theirs(scratch, bytes, n));
          gpu.wait();
        });
  }
}

template <class T>
struct product_at {
  SHEAF_FN T operator()(int i) const { return x[i] * y[i]; }
  const T* x;
  const T* y;
};

template <class T>
void compare_all(const sheaf::cuda& gpu, const std::string& type) {
  sheaf::buffer<T> first(most_items);
  sheaf::buffer<T> second(most_items);
  sheaf::buffer<T> result(1);
  T* const x = first.write(gpu).data();
  T* const y = second.write(gpu).data();
  T* const out = result.write(gpu).data();
  sheaf::parallel_for(gpu, sheaf::range(most_items), [=] SHEAF_FN(int i) {
    x[i] = y[i] = static_cast<T>((i * 2654435761U) >> 29);
  });

  const cudaStream_t stream = gpu.stream();
  const sheaf::sum<T> sum;
  const auto sum_by_cub = [&](void* room, std::size_t& bytes, int n) {
    return cub::DeviceReduce::Sum(room, bytes, x, out, n, stream);
  };
  compare(
      gpu, ("sum " + type).c_str(),
      [&](int n) { sheaf::reduce(gpu, std::span(x, n), sum, sheaf::into(out)); }, sum_by_cub);
  compare(
      gpu, ("max " + type).c_str(),
      [&](int n) { sheaf::reduce(gpu, std::span(x, n), sheaf::max<T>{}, sheaf::into(out)); },
      [&](void* room, std::size_t& bytes, int n) {
        return cub::DeviceReduce::Max(room, bytes, x, out, n, stream);
      });
  if constexpr (std::is_floating_point_v<T>) {
    compare(
        gpu, ("exact sum " + type).c_str(),
        [&](int n) {
          sheaf::reduce(gpu, std::span(x, n), sheaf::exact_sum<T>{}, sheaf::into(out));
        },
        sum_by_cub);
  }
  const product_at<T> product{x, y};
  compare(
      gpu, ("dot " + type).c_str(),
      [&](int n) { sheaf::parallel_reduce(gpu, sheaf::range(n), sum, product, sheaf::into(out)); },
      [&](void* room, std::size_t& bytes, int n) {
        return cub::DeviceReduce::TransformReduce(room, bytes, thrust::counting_iterator<int>(0),
                                                  out, n, cuda::std::plus<>{}, product, T{},
                                                  stream);
      });
  compare(
      gpu, ("scan " + type).c_str(),
      [&](int n) { sheaf::inclusive_scan(gpu, std::span(x, n), std::span(y, n), sum); },
      [&](void* room, std::size_t& bytes, int n) {
        return cub::DeviceScan::InclusiveSum(room, bytes, x, y, n, stream);
      });
}

}  // namespace

int main() try {
  const sheaf::cuda gpu;
  std::printf("%s, CUB %d\n", sheaf::cuda_devices().at(gpu.device()).name.c_str(), CUB_VERSION);
  bench::print_duel_heading("CUB");
  compare_all<float>(gpu, "float");
  compare_all<double>(gpu, "double");
  compare_all<int>(gpu, "int");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
