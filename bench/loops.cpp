#include <oneapi/tbb/parallel_for.h>

#include "peers.hpp"

namespace bench {
namespace {

/// `units(n)` is how many calls of `body` make up n items.
template <class Body, class Units>
void add_loop_peers(operation& op, const Body& body, const Units& units, load work) {
  const auto serial = [=](index begin, index end) {
    const Body own = body;
#pragma omp simd
    for (index i = begin; i < end; ++i) own(i);
  };
  op.with(library::serial, [=](index n) { serial(0, units(n)); });
  op.with(library::openmp, [=](index n) {
    const index count = units(n);
#pragma omp parallel for simd firstprivate(body)
    for (index i = 0; i < count; ++i) body(i);
  });
  if (work == load::uneven) {
    op.with(library::openmp, [=](index n) {
#pragma omp parallel for schedule(dynamic, chunk_for(n)) firstprivate(body)
      for (index i = 0; i < n; ++i) body(i);
    });
  }
  const auto piece = [=](const tbb::blocked_range<index>& r) { serial(r.begin(), r.end()); };
  op.with(library::tbb,
          [=](index n) { tbb::parallel_for(tbb::blocked_range<index>(0, units(n)), piece); });
  op.with(library::tbb, [=](index n) {
    tbb::parallel_for(tbb::blocked_range<index>(0, units(n)), piece, tbb::static_partitioner{});
  });
  op.with(library::stl, [=](index n) {
    std::for_each(std::execution::par_unseq, counting(0), counting(units(n)), body);
  });
#if defined(BENCH_KOKKOS)
  op.with(library::kokkos, [=](index n) {
    Kokkos::parallel_for(Kokkos::RangePolicy<Kokkos::IndexType<index>>(0, units(n)), body);
  });
#endif
}

template <class Body>
void add_loop(const char* name, const Body& body, load work = load::even) {
  operation& op = add_operation(name, family::loop);
  op.with(library::sheaf, [=](index n) { sheaf::parallel_for(cpu(), sheaf::range(n), body); });
  add_loop_peers(op, body, std::identity{}, work);
}

}  // namespace

void add_loops() {
  const double* x = data<double>();
  double* y = data<double, 3>();
  const auto axpy = [=](index i) { y[i] += 0.5 * x[i]; };

  add_loop("for axpy", axpy);

  constexpr index rows = 5;
  constexpr index columns = 200;
  operation& box = add_operation("for axpy md_range", family::loop);
  box.with(library::sheaf, [=](index n) {
    sheaf::parallel_for(cpu(), sheaf::md_range(n / (rows * columns), rows, columns),
                        [=](index i, index j, index k) { axpy((((i * rows) + j) * columns) + k); });
  });
  const auto row = [=](index i) {
#pragma omp simd
    for (index k = 0; k < columns; ++k) axpy((i * columns) + k);
  };
  add_loop_peers(box, row, [](index n) { return n / columns; }, load::even);

  add_loop("for costly", [=](index i) { y[i] = costly(x[i]); });
  add_loop("for skewed", [=](index i) { y[i] = skewed(x[i], i, current_items); }, load::uneven);
}

}  // namespace bench
