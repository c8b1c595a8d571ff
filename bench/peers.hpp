// The peers' reductions, each in the form that its own documentation recommends.
#pragma once

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_reduce.h>

#include <algorithm>
#include <cmath>
#include <execution>
#include <numeric>

#if defined(BENCH_KOKKOS)
#include <Kokkos_Core.hpp>
#endif

#include "cells.hpp"

namespace bench {

/// A random-access iterator over indices, for the parallel STL.
inline auto counting(index i) { return sheaf::range(most_items + 1).begin() + i; }

/// Uneven work also gets each peer's dynamic schedule.
enum class load : bool { even, uneven };

/// Chunks small enough to balance and large enough to claim cheaply.
inline int chunk_for(index n) { return static_cast<int>(std::clamp<index>(n / 64, 1, 4096)); }

/// A reduction as peers see it. `step(acc, i)` folds item i in, and `join(a, b)` returns both.
template <class T, class Step, class Join>
struct peer_job {
  using value_type = T;

  void init(T& acc) const { acc = identity; }
  void operator()(index i, T& acc) const { step(acc, i); }
  void join(T& left, const T& right) const { left = both(left, right); }

  T identity;
  Step step;
  Join both;
};

template <class T, class Step, class Join>
peer_job(T, Step, Join) -> peer_job<T, Step, Join>;

/// `serial(begin, end, acc)` is the loop over one piece.
template <class Job, class Serial>
void add_tbb(operation& op, const Job& job, Serial serial) {
  using T = typename Job::value_type;
  const auto piece = [serial](const tbb::blocked_range<index>& r, T acc) {
    return serial(r.begin(), r.end(), std::move(acc));
  };
  op.with(library::tbb, [=](index n) {
    return tbb::parallel_reduce(tbb::blocked_range<index>(0, n), job.identity, piece, job.both);
  });
  op.with(library::tbb, [=](index n) {
    return tbb::parallel_reduce(tbb::blocked_range<index>(0, n), job.identity, piece, job.both,
                                tbb::static_partitioner{});
  });
}

template <class Job>
void add_stl(operation& op, const Job& job, auto item) {
  op.with(library::stl, [=](index n) {
    return std::transform_reduce(std::execution::par_unseq, counting(0), counting(n), job.identity,
                                 job.both, item);
  });
}

template <class Job>
void add_kokkos([[maybe_unused]] operation& op, [[maybe_unused]] const Job& job,
                [[maybe_unused]] load work = load::even) {
#if defined(BENCH_KOKKOS)
  const auto run = [job](const auto& policy) {
    typename Job::value_type total = job.identity;
    Kokkos::parallel_reduce(policy, job, total);
    return total;
  };
  using indexed = Kokkos::IndexType<index>;
  op.with(library::kokkos, [run](index n) { return run(Kokkos::RangePolicy<indexed>(0, n)); });
  if (work == load::even) return;
  op.with(library::kokkos, [run](index n) {
    return run(Kokkos::RangePolicy<indexed, Kokkos::Schedule<Kokkos::Dynamic>>(
        0, n, Kokkos::ChunkSize(chunk_for(n))));
  });
#endif
}

template <class Job>
auto plain_loop(const Job& job) {
  return [job](index begin, index end, typename Job::value_type start) {
    auto acc = std::move(start);
    const auto step = job.step;
    for (index i = begin; i < end; ++i) step(acc, i);
    return acc;
  };
}

/// All peers, for a type that OpenMP has no reduction of its own for.
template <class Job>
void add_struct_peers(operation& op, const Job& job, auto item) {
  using T = typename Job::value_type;
  op.with(library::openmp, [job](index n) {
    // What a declared reduction compiles to, without the need to declare one per type.
    T total = job.identity;
#pragma omp parallel firstprivate(job)
    {
      T acc = job.identity;
#pragma omp for nowait
      for (index i = 0; i < n; ++i) job.step(acc, i);
#pragma omp critical
      job.join(total, acc);
    }
    return total;
  });
  add_tbb(op, job, plain_loop(job));
  if constexpr (!std::is_null_pointer_v<decltype(item)>) add_stl(op, job, item);
  add_kokkos(op, job);
}

// NOLINTBEGIN(bugprone-macro-parentheses): an OpenMP clause takes none.
#define BENCH_PRAGMA(text) _Pragma(#text)

// Defines `name(op, identity, item)`: all peers, with OpenMP's own reduction `clause`, which lets
// the compiler reorder, and so vectorise, their loops.
#define BENCH_SCALAR_PEERS(name, clause, join)                                                 \
  template <class T, class Item>                                                               \
  void name(operation& op, T identity, Item item, load work = load::even) {                    \
    const auto both = join;                                                                    \
    const peer_job job{identity, [=](T& acc, index i) { acc = both(acc, T(item(i))); }, both}; \
    const auto serial = [=](index begin, index end, T start) {                                 \
      T acc = start;                                                                           \
      const Item own = item;                                                                   \
      BENCH_PRAGMA(omp simd reduction(clause : acc))                                           \
      for (index i = begin; i < end; ++i) acc = decltype(both){}(acc, T(own(i)));              \
      return acc;                                                                              \
    };                                                                                         \
    op.with(library::serial, [=](index n) { return serial(0, n, identity); });                 \
    op.with(library::openmp, [=](index n) {                                                    \
      T acc = identity;                                                                        \
      const Item own = item;                                                                   \
      BENCH_PRAGMA(omp parallel for simd reduction(clause : acc) firstprivate(own))            \
      for (index i = 0; i < n; ++i) acc = both(acc, T(own(i)));                                \
      return acc;                                                                              \
    });                                                                                        \
    if (work == load::uneven) {                                                                \
      op.with(library::openmp, [=](index n) {                                                  \
        T acc = identity;                                                                      \
        BENCH_PRAGMA(omp parallel for reduction(clause : acc) schedule(dynamic, chunk_for(n))) \
        for (index i = 0; i < n; ++i) acc = both(acc, T(item(i)));                             \
        return acc;                                                                            \
      });                                                                                      \
    }                                                                                          \
    add_tbb(op, job, serial);                                                                  \
    add_stl(op, job, [=](index i) { return T(item(i)); });                                     \
    add_kokkos(op, job, work);                                                                 \
  }

// NOLINTEND(bugprone-macro-parentheses)

// The parallel STL vectorises only std::plus<T> itself.
BENCH_SCALAR_PEERS(add_sum_peers, +, std::plus<T>{})
BENCH_SCALAR_PEERS(add_product_peers, *, std::multiplies<T>{})
BENCH_SCALAR_PEERS(add_xor_peers, ^,
                   std::bit_xor<T>{
                   })
BENCH_SCALAR_PEERS(add_and_peers, &, std::bit_and<T>{})
BENCH_SCALAR_PEERS(add_or_peers, |, std::bit_or<T>{})
BENCH_SCALAR_PEERS(add_min_peers, min, [](T a, T b) { return b < a ? b : a; })
BENCH_SCALAR_PEERS(add_max_peers, max, [](T a, T b) { return b > a ? b : a; })

/// Peers that sum `item(k)` for each k below `units(n)`, such as the rows of a box.
template <class Units, class Item>
void add_sum_peers_over(operation& op, const Units& units, const Item& item) {
  operation flat{};
  add_sum_peers(flat, 0.0, item);
  for (const contender& peer : flat.contenders) {
    op.with(peer.by, [peer, units](index n) { peer.run(units(n)); });
  }
}

/// About 10 ns of library calls.
inline double costly(double x) { return std::log(x) * std::exp(-x); }

/// The last eighth of the items takes nearly all the time.
inline double skewed(double x, index i, index n) {
  if (i < n - (n / 8)) return x;
  return costly(x) + costly(x + 1) + costly(x + 2) + costly(x + 3);
}

/// The size of the call being timed, for bodies whose cost depends on it.
inline index current_items = 0;

}  // namespace bench
