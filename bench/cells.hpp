// An operation is one job that each library does in its own way. A cell is one at one size.
#pragma once

#include <benchmark/benchmark.h>
#include <sheaf/sheaf.hpp>

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

using index = std::int64_t;

inline constexpr index most_items = 100'000'000;

/// `serial` is no peer: it is one thread's `omp simd` loop, the limit for small sizes.
enum class library : std::uint8_t { sheaf, openmp, tbb, stl, kokkos, serial };
inline constexpr std::array<std::string_view, 6> library_names{"Sheaf", "OpenMP", "oneTBB",
                                                               "STL",   "Kokkos", "serial"};

enum class family : std::uint8_t { reduction, scan, loop, exact, untuned, limit };

struct contender {
  library by;
  std::function<void(index)> run;
};

struct operation {
  /// A library may enter several times, with different settings. Its best time counts.
  template <class Run>
  operation& with(library by, Run run) {
    contenders.push_back({by, [run](index n) {
                            if constexpr (std::is_void_v<decltype(run(n))>) {
                              run(n);
                            } else {
                              benchmark::DoNotOptimize(run(n));
                            }
                          }});
    return *this;
  }

  std::string name;
  family kind;
  /// What it reads per item, if it is bound by that and writes nothing.
  int bytes_read = 0;
  std::vector<contender> contenders{};
};

operation& add_operation(std::string name, family kind, int bytes_read = 0);
const std::vector<operation>& operations();

/// As many threads as every peer gets.
const sheaf::cpu& cpu();

/// `most_items` seeded values: floats in [0.5, 1.5), integers in [0, 1000), bytes in [0, 100). Each
/// `Which` is an array of its own.
template <class T, int Which = 0>
T* data() {
  static std::vector<T> values = [] {
    std::vector<T> made(most_items);
    std::uint64_t state = Which + 1;
    for (T& value : made) {
      state = (state * 6364136223846793005U) + 1442695040888963407U;
      const double unit = static_cast<double>(state >> 11) * 0x1p-53;
      value =
          static_cast<T>(std::is_integral_v<T> ? unit * (sizeof(T) > 1 ? 1000 : 100) : unit + 0.5);
    }
    return made;
  }();
  return values.data();
}

template <class T>
std::span<const T> first(index n, const T* values) {
  return {values, static_cast<std::size_t>(n)};
}

void add_spans();
void add_bodies();
void add_composites();
void add_scans();
void add_loops();
void add_exact();
void add_untuned();
void add_bandwidth();

}  // namespace bench
