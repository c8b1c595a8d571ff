// Conjugate gradients for a Poisson problem on a cube, written once for any back end.
#pragma once

#include <sheaf/sheaf.hpp>

#include <chrono>
#include <cmath>
#include <cstdint>

using std::int64_t;

/// The solver's three kinds of loop. The cube has a layer of boundary cells, which stay 0.
template <class Executor>
struct with_sheaf {
  template <class Body>
  void for_each(int64_t cells, const Body& body) const {
    sheaf::parallel_for(on, sheaf::range(cells), body);
  }
  template <class Body>
  double sum(int64_t cells, const Body& body) const {
    return sheaf::parallel_reduce(on, sheaf::range(cells), sheaf::sum<double>{}, body);
  }
  template <class Body>
  double sum_inside(int64_t side, const Body& body) const {
    const sheaf::range inside(1, side + 1);
    return sheaf::parallel_reduce(on, sheaf::md_range(inside, inside, inside), sheaf::sum<double>{},
                                  body);
  }

  Executor on;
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
  const auto at = [=]
      SHEAF_FN(int64_t i, int64_t j, int64_t k) { return (i * plane) + (j * row) + k; };
  sheaf::buffer<double> storage(4 * cells, 0.0);
  double* x = storage.read_write(loops.on).data();
  double* r = x + cells;
  double* p = r + cells;
  double* q = p + cells;

  const auto start = std::chrono::steady_clock::now();
  // A rough source term, so that every frequency has to converge.
  double squared = loops.sum_inside(side, [=] SHEAF_FN(int64_t i, int64_t j, int64_t k) {
    const int64_t c = at(i, j, k);
    r[c] = p[c] = 1.0 / static_cast<double>(1 + (((7 * i) + (13 * j) + (29 * k)) % 101));
    return r[c] * r[c];
  });
  const double target = squared * 1e-16;

  int iterations = 0;
  for (; squared > target && iterations < 100 * side; ++iterations) {
    const double alpha =
        squared / loops.sum_inside(side, [=] SHEAF_FN(int64_t i, int64_t j, int64_t k) {
          const int64_t c = at(i, j, k);
          const double stencil = (6 * p[c]) - (p[c - 1] + p[c + 1]) - (p[c - row] + p[c + row]) -
                                 (p[c - plane] + p[c + plane]);
          q[c] = stencil;
          return p[c] * stencil;
        });
    const double next = loops.sum(cells, [=] SHEAF_FN(int64_t c) {
      r[c] -= alpha * q[c];
      return r[c] * r[c];
    });
    const double beta = next / squared;
    loops.for_each(cells, [=] SHEAF_FN(int64_t c) {
      x[c] += alpha * p[c];
      p[c] = r[c] + (beta * p[c]);
    });
    squared = next;
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return {iterations, std::sqrt(squared), elapsed.count()};
}

/// In gpu.cu, which nvcc compiles.
outcome solve_on_gpu(int64_t side);
