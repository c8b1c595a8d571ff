// Solves a Poisson problem on a cube by conjugate gradients, with Sheaf and with OpenMP.
// Usage: poisson [unknowns per side, 104 by default]. Fails if Sheaf's bits differ between runs.
#include <fmt/format.h>
#include <omp.h>
#include <sheaf/sheaf.hpp>

#include <bit>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <vector>

namespace {

using std::int64_t;

// The solver's three kinds of loop. The cube has a layer of boundary cells, which stay 0.
struct with_sheaf {
  template <class Body>
  void for_each(int64_t cells, const Body& body) const {
    sheaf::parallel_for(cpu, sheaf::range(cells), body);
  }
  template <class Body>
  double sum(int64_t cells, const Body& body) const {
    return sheaf::parallel_reduce(cpu, sheaf::range(cells), sheaf::sum<double>{}, body);
  }
  template <class Body>
  double sum_inside(int64_t side, const Body& body) const {
    const sheaf::range inside(1, side + 1);
    return sheaf::parallel_reduce(cpu, sheaf::md_range(inside, inside, inside),
                                  sheaf::sum<double>{}, body);
  }

  sheaf::cpu cpu;
};

struct with_openmp {
  template <class Body>
  void for_each(int64_t cells, const Body body) const {
#pragma omp parallel for simd num_threads(threads) firstprivate(body)
    for (int64_t c = 0; c < cells; ++c) body(c);
  }
  template <class Body>
  double sum(int64_t cells, const Body body) const {
    double total = 0;
#pragma omp parallel for simd num_threads(threads) firstprivate(body) reduction(+ : total)
    for (int64_t c = 0; c < cells; ++c) total += body(c);
    return total;
  }
  template <class Body>
  double sum_inside(int64_t side, const Body body) const {
    double total = 0;
#pragma omp parallel for collapse(2) num_threads(threads) firstprivate(body) reduction(+ : total)
    for (int64_t i = 1; i <= side; ++i) {
      for (int64_t j = 1; j <= side; ++j) {
#pragma omp simd reduction(+ : total)
        for (int64_t k = 1; k <= side; ++k) total += body(i, j, k);
      }
    }
    return total;
  }

  int threads;
};

struct outcome {
  int iterations;
  double residual;
  double seconds;
};

template <class Loops>
outcome solve(const Loops& loops, int64_t side) {
  const int64_t row = side + 2;
  const int64_t plane = row * row;
  const int64_t cells = plane * row;
  const auto at = [=](int64_t i, int64_t j, int64_t k) { return (i * plane) + (j * row) + k; };
  std::vector<double> storage(static_cast<std::size_t>(4 * cells));
  double* x = storage.data();
  double* r = x + cells;
  double* p = r + cells;
  double* q = p + cells;

  const auto start = std::chrono::steady_clock::now();
  // A rough source term, so that every frequency has to converge.
  double squared = loops.sum_inside(side, [=](int64_t i, int64_t j, int64_t k) {
    const int64_t c = at(i, j, k);
    r[c] = p[c] = 1.0 / static_cast<double>(1 + (((7 * i) + (13 * j) + (29 * k)) % 101));
    return r[c] * r[c];
  });
  const double target = squared * 1e-16;

  int iterations = 0;
  for (; squared > target && iterations < 100 * side; ++iterations) {
    const double alpha = squared / loops.sum_inside(side, [=](int64_t i, int64_t j, int64_t k) {
      const int64_t c = at(i, j, k);
      const double stencil = (6 * p[c]) - (p[c - 1] + p[c + 1]) - (p[c - row] + p[c + row]) -
                             (p[c - plane] + p[c + plane]);
      q[c] = stencil;
      return p[c] * stencil;
    });
    const double next = loops.sum(cells, [=](int64_t c) {
      r[c] -= alpha * q[c];
      return r[c] * r[c];
    });
    loops.for_each(cells, [=, beta = next / squared](int64_t c) {
      x[c] += alpha * p[c];
      p[c] = r[c] + (beta * p[c]);
    });
    squared = next;
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return {iterations, std::sqrt(squared), elapsed.count()};
}

std::uint64_t show(const char* library, int threads, const outcome& run) {
  const auto bits = std::bit_cast<std::uint64_t>(run.residual);
  fmt::print("{:<8}{:>8}{:>12}{:>12.3e}  {:#018x}{:>9.3f}\n", library, threads, run.iterations,
             run.residual, bits, run.seconds);
  return bits;
}

}  // namespace

int main(int argc, char** argv) try {
  const int64_t side = argc > 1 ? std::strtoll(argv[1], nullptr, 10) : 104;
  if (side < 1 || side > 1000) throw std::invalid_argument("the side must be from 1 to 1000");

  fmt::print("Conjugate gradients on {} unknowns, with {} cores\n\n", side * side * side,
             omp_get_num_procs());
  fmt::print("{:<8}{:>8}{:>12}{:>12}  {:<18}{:>9}\n", "", "threads", "iterations", "residual",
             "its bits", "seconds");
  std::vector<std::uint64_t> bits;
  for (const int threads : {1, 2, 7}) {
    bits.push_back(
        show("Sheaf", threads, solve(with_sheaf{sheaf::cpu{{.threads = threads}}}, side)));
  }
  for (const int threads : {1, 2, 7}) show("OpenMP", threads, solve(with_openmp{threads}, side));

  const bool same = bits[0] == bits[1] && bits[0] == bits[2];
  fmt::print("\nSheaf's bits are {} on 1, 2 and 7 threads.\n", same ? "the same" : "NOT the same");
  return same ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "poisson: {}\n", error.what());
  return 2;
}
