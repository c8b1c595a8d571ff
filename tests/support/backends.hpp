// One suite for every back end. The host compiler makes its tests for `cpu` and `sim`, and nvcc
// makes them for `cuda`.
#pragma once

#include <support/oracle.hpp>
#include <support/support.hpp>

#include <cstring>
#include <string>
#include <type_traits>

// nvcc allows a SHEAF_FN lambda in a free function, but not in a test's private member.
#if defined(__CUDACC__)
#define SHEAF_INSTANCES(suite, name, host_too)                             \
  TEST(suite##OnCuda, name) {                                              \
    if (sheaf::cuda_devices().empty()) GTEST_SKIP() << "There is no GPU."; \
    const sheaf::cuda gpu;                                                 \
    suite##name(gpu);                                                      \
    gpu.wait();                                                            \
  }
#else
#define SHEAF_ON_CPU_true(suite, name) \
  TEST(suite##OnCpu, name) { suite##name(sheaf::cpu{{.threads = 3}}); }
#define SHEAF_ON_CPU_false(suite, name)
#define SHEAF_INSTANCES(suite, name, host_too) \
  SHEAF_ON_CPU_##host_too(suite, name) TEST(suite##OnSim, name) { suite##name(sheaf::sim{}); }
#endif

#define SHEAF_TEST(suite, name, host_too) \
  template <class E>                      \
  void suite##name(const E& on);          \
  SHEAF_INSTANCES(suite, name, host_too)  \
  template <class E>                      \
  void suite##name(const E& on)

/// The body gets its executor as `on`, of type `E`.
#define BACKEND_TEST(suite, name) SHEAF_TEST(suite, name, true)
/// The same without `cpu`, for what only a device has, or what the CPU's own tests show.
#define DEVICE_TEST(suite, name) SHEAF_TEST(suite, name, false)

namespace support {

template <class T>
std::vector<T> contents(const sheaf::buffer<T>& from) {
  const std::span<const T> seen = from.read(sheaf::cpu{});
  return {seen.begin(), seen.end()};
}

template <class T>
std::vector<T> counting(int64_t count, T start = 0, T step = 1) {
  std::vector<T> values;
  values.reserve(count);
  for (int64_t i = 0; i < count; ++i) values.push_back(start + (static_cast<T>(i) * step));
  return values;
}

/// The first place at which two lists differ, or -1. It spares a failure a million printed values.
template <class T>
int64_t first_difference(const std::vector<T>& a, const std::vector<T>& b) {
  return a == b ? -1 : std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
}

inline auto fails(const std::string& pattern) {
  return testing::ThrowsMessage<sheaf::device_error>(testing::ContainsRegex(pattern));
}

/// Too large for registers, and its product doesn't commute.
template <int Maps>
struct many_affines {
  std::array<affine, Maps> maps{};
  SHEAF_FN friend many_affines operator*(const many_affines& a, const many_affines& b) {
    many_affines product;
    for (int k = 0; k < Maps; ++k) product.maps[k] = a.maps[k] * b.maps[k];
    return product;
  }
  bool operator==(const many_affines&) const = default;
};

}  // namespace support
