// Reducers whose value is more than one number.
#include <complex>

#include "peers.hpp"

namespace bench {
namespace {

void add_moments(const double* x) {
  struct state {
    double count, mean, squares;
  };
  operation& op = add_operation("moments", family::reduction, 8);
  op.with(library::sheaf,
          [=](index n) { return sheaf::reduce(cpu(), first(n, x), sheaf::moments<double>{}); });
  const peer_job welford{state{},
                         [x](state& s, index i) {
                           const double gap = x[i] - s.mean;
                           s.mean += gap / ++s.count;
                           s.squares += gap * (x[i] - s.mean);
                         },
                         [](const state& a, const state& b) {
                           const double gap = b.mean - a.mean;
                           const double share = b.count / std::max(1.0, a.count + b.count);
                           return state{a.count + b.count, a.mean + (gap * share),
                                        a.squares + b.squares + (gap * gap * share * a.count)};
                         }};
  add_struct_peers(op, welford, [x](index i) { return state{1, x[i], 0}; });
  // The other stable way, and the one that vectorises: the mean first, and then the squares.
  op.with(library::openmp, [x](index n) {
    double total = 0;
    double squares = 0;
#pragma omp parallel for simd reduction(+ : total) firstprivate(x)
    for (index i = 0; i < n; ++i) total += x[i];
    const double mean = total / static_cast<double>(n);
#pragma omp parallel for simd reduction(+ : squares) firstprivate(x, mean)
    for (index i = 0; i < n; ++i) squares += (x[i] - mean) * (x[i] - mean);
    return squares;
  });
}

void add_complex() {
  using number = std::complex<float>;
  const auto* z = data<number>();
  operation& op = add_operation("sum complex", family::reduction, 8);
  op.with(library::sheaf,
          [=](index n) { return sheaf::reduce(cpu(), first(n, z), sheaf::sum<number>{}); });
  add_struct_peers(op,
                   peer_job{number{}, [z](number& acc, index i) { acc += z[i]; }, std::plus<>{}},
                   [z](index i) { return z[i]; });
}

void add_fused(const float* x) {
  using bounds = std::array<float, 2>;
  operation& op = add_operation("fuse min, max", family::reduction, 4);
  op.with(library::sheaf, [=](index n) {
    return sheaf::reduce(cpu(), first(n, x), sheaf::fuse(sheaf::min<float>{}, sheaf::max<float>{}));
  });
  const auto both = [](const bounds& a, const bounds& b) {
    return bounds{b[0] < a[0] ? b[0] : a[0], b[1] > a[1] ? b[1] : a[1]};
  };
  const auto item = [x](index i) { return bounds{x[i], x[i]}; };
  add_struct_peers(op,
                   peer_job{bounds{HUGE_VALF, -HUGE_VALF},
                            [=](bounds& acc, index i) { acc = both(acc, item(i)); }, both},
                   item);
  op.with(library::openmp, [x](index n) {
    float low = HUGE_VALF;
    float high = -HUGE_VALF;
#pragma omp parallel for simd reduction(min : low) reduction(max : high) firstprivate(x)
    for (index i = 0; i < n; ++i) {
      low = x[i] < low ? x[i] : low;
      high = x[i] > high ? x[i] : high;
    }
    return high - low;
  });
}

/// Peers hold each histogram in a std::array, which is their fastest form.
template <class T, std::size_t Bins, class Step, class Run>
void add_histogram(const char* name, const Step& step, const Run& run) {
  using bins = std::array<T, Bins>;
  const auto both = [](bins a, const bins& b) {
    for (std::size_t j = 0; j < Bins; ++j) a[j] += b[j];
    return a;
  };
  add_struct_peers(add_operation(name, family::reduction).with(library::sheaf, run),
                   peer_job{bins{}, step, both}, nullptr);
}

void add_histograms(const int* bin, const double* weight) {
  const auto weigh = [=](std::array<double, 16>& acc, index i) { acc[bin[i] & 15] += weight[i]; };
  add_histogram<double, 16>("array of 16 doubles", weigh, [=](index n) {
    return sheaf::parallel_reduce(cpu(), sheaf::range(n), sheaf::array_of<16>(sheaf::sum<double>{}),
                                  [=](index i, std::array<double, 16>& acc) { weigh(acc, i); });
  });

  const auto tally = [=](std::span<int> acc, index i) { ++acc[bin[i]]; };
  add_histogram<int, 1000>("array of n ints", tally, [=](index n) {
    std::array<int, 1000> counts;
    sheaf::parallel_reduce(
        cpu(), sheaf::range(n), sheaf::array_of(counts.size(), sheaf::sum<int>{}),
        [=](index i, std::span<int> acc) { tally(acc, i); }, sheaf::into(std::span(counts)));
    return counts[0];
  });
}

template <class R, class Item>
operation& add_custom(const char* name, int bytes_read, const R& reducer, const Item& item) {
  return add_operation(name, family::reduction, bytes_read).with(library::sheaf, [=](index n) {
    return sheaf::parallel_reduce(cpu(), sheaf::range(n), reducer, item);
  });
}

void add_vectors(const double* x, const double* y) {
  struct vec3 {
    double x, y, z;
  };
  const auto both = [](const vec3& a, const vec3& b) {
    return vec3{a.x + b.x, a.y + b.y, a.z + b.z};
  };
  const auto item = [=](index i) { return vec3{x[i], y[i], x[i] * y[i]}; };
  add_struct_peers(
      add_custom("own struct", 16, sheaf::commutative(sheaf::make_reducer(vec3{}, both)), item),
      peer_job{vec3{}, [=](vec3& acc, index i) { acc = both(acc, item(i)); }, both}, item);
}

// OpenMP and the STL may swap operands, so they can't do this one.
void add_ordered(const double* scale, const double* shift) {
  struct affine {
    double scale, shift;
  };
  const auto then = [](const affine& a, const affine& b) {
    return affine{a.scale * b.scale, (a.shift * b.scale) + b.shift};
  };
  const auto item = [=](index i) { return affine{scale[i], shift[i]}; };
  operation& op = add_custom("own, no identity", 16, sheaf::make_reducer<affine>(then), item);
  const peer_job job{affine{1, 0}, [=](affine& acc, index i) { acc = then(acc, item(i)); }, then};
  add_tbb(op, job, plain_loop(job));
  add_kokkos(op, job);
  operation& chain = add_custom("own, in order", 16, sheaf::make_reducer(affine{1, 0}, then), item);
  add_tbb(chain, job, plain_loop(job));
  add_kokkos(chain, job);
}

// Only oneTBB both keeps the order and takes a value that owns memory.
void add_owning(const int* keys) {
  using list = std::vector<index>;
  const auto append = [](list a, const list& b) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
  };
  const auto step = [=](list& acc, index i) {
    if (keys[i] == 7) acc.push_back(i);
  };
  const peer_job job{list{}, step, append};
  add_tbb(add_custom("own vector", 0, sheaf::make_reducer(list{}, append),
                     [=](index i, list& acc) { step(acc, i); }),
          job, plain_loop(job));
}

}  // namespace

void add_composites() {
  add_moments(data<double>());
  add_complex();
  add_fused(data<float>());
  add_histograms(data<int>(), data<double>());
  add_vectors(data<double>(), data<double, 1>());
  add_ordered(data<double, 2>(), data<double>());
  add_owning(data<int>());
}

}  // namespace bench
