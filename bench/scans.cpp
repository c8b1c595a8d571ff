#include <omp.h>
#include <oneapi/tbb/parallel_scan.h>

#include "peers.hpp"

namespace bench {
namespace {

template <bool Inclusive, class T, class Item>
T scan_piece(const Item& from, index begin, index end, T start, T* out) {
  const Item item = from;
  T acc = start;
  if constexpr (Inclusive) {
#pragma omp simd reduction(inscan, + : acc)
    for (index i = begin; i < end; ++i) {
      acc += item(i);
#pragma omp scan inclusive(acc)
      out[i] = acc;
    }
  } else {
    // Not "omp scan exclusive", which writes before it reads and so can't work in place.
    for (index i = begin; i < end; ++i) out[i] = std::exchange(acc, acc + item(i));
  }
  return acc;
}

template <class T, class Item>
T sum_piece(const Item& from, index begin, index end, T start) {
  const Item item = from;
  T acc = start;
#pragma omp simd reduction(+ : acc)
  for (index i = begin; i < end; ++i) acc += item(i);
  return acc;
}

template <bool Inclusive, class T, class Item>
void add_scan_peers(operation& op, const Item& item, T* out) {
  op.with(library::serial, [=](index n) { return scan_piece<Inclusive>(item, 0, n, T{}, out); });
  // Two vector passes by hand, since g++'s "parallel for" with "omp scan" allocates n temporaries.
  op.with(library::openmp, [=](index n) {
    std::array<T, sheaf::cpu::max_threads> totals;
#pragma omp parallel firstprivate(item)
    {
      const index me = omp_get_thread_num();
      const index all = omp_get_num_threads();
      const index begin = n * me / all;
      const index end = n * (me + 1) / all;
      if (me + 1 < all) totals[me] = sum_piece(item, begin, end, T{});
#pragma omp barrier
      scan_piece<Inclusive>(item, begin, end, std::reduce(totals.data(), totals.data() + me), out);
    }
  });
  op.with(library::tbb, [=](index n) {
    return tbb::parallel_scan(
        tbb::blocked_range<index>(0, n), T{},
        [=](const tbb::blocked_range<index>& r, T acc, bool last) {
          return last ? scan_piece<Inclusive>(item, r.begin(), r.end(), acc, out)
                      : sum_piece(item, r.begin(), r.end(), acc);
        },
        std::plus<T>{});
  });
#if defined(BENCH_KOKKOS)
  op.with(library::kokkos, [=](index n) {
    Kokkos::parallel_scan(Kokkos::RangePolicy<Kokkos::IndexType<index>>(0, n),
                          [=](index i, T& acc, bool last) {
                            const T before = std::exchange(acc, acc + item(i));
                            if (last) out[i] = Inclusive ? acc : before;
                          });
  });
#endif
}

template <class Item>
void add_body_scan(const char* name, const Item& item) {
  double* out = data<double, 3>();
  operation& op = add_operation(name, family::scan);
  op.with(library::sheaf, [=](index n) {
    sheaf::inclusive_scan(cpu(), sheaf::range(n), std::span(out, n), sheaf::sum<double>{}, item);
  });
  add_scan_peers<true>(op, item, out);
  op.with(library::stl, [=](index n) {
    std::transform_inclusive_scan(std::execution::par_unseq, counting(0), counting(n), out,
                                  std::plus<double>{}, item, 0.0);
  });
}

}  // namespace

void add_scans() {
  const float* f = data<float>();
  float* sums = data<float, 1>();
  operation& floats = add_operation("inclusive_scan float", family::scan);
  floats.with(library::sheaf, [=](index n) {
    sheaf::inclusive_scan(cpu(), first(n, f), std::span(sums, n), sheaf::sum<float>{});
  });
  add_scan_peers<true>(floats, [=](index i) { return f[i]; }, sums);
  floats.with(library::stl, [=](index n) {
    std::inclusive_scan(std::execution::par_unseq, f, f + n, sums, std::plus<float>{}, 0.0F);
  });

  auto* offsets = data<unsigned>();
  operation& in_place = add_operation("exclusive_scan in place", family::scan);
  in_place.with(library::sheaf, [=](index n) {
    const std::span values(offsets, n);
    sheaf::exclusive_scan(cpu(), values, values, sheaf::sum<unsigned>{});
  });
  // The parallel STL of libstdc++ 12 gives a wrong exclusive scan in place, so it sits this out.
  add_scan_peers<false>(in_place, [=](index i) { return offsets[i]; }, offsets);

  const double* x = data<double>();
  add_body_scan("scan of a body", [=](index i) { return x[i] * x[i]; });
  add_body_scan("scan costly", [=](index i) { return costly(x[i]); });
}

}  // namespace bench
