// Conjugate gradients for a Poisson problem on a cube, written once for any back end.
#pragma once

#include <sheaf/sheaf.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <vector>

using std::int64_t;

/// Planes `low` to `high` of the cube, which has a layer of boundary cells that stay 0.
struct slab {
  int64_t plane() const { return (side + 2) * (side + 2); }
  sheaf::range<> cells() const { return {low * plane(), high * plane()}; }
  sheaf::md_range<3> inside() const {
    return {{std::max<int64_t>(low, 1), 1, 1}, {std::min(high, side + 1), side + 1, side + 1}};
  }

  int64_t side;
  int64_t low = 0;
  int64_t high = side + 2;
};

/// The solver's three kinds of loop, and its update of the planes beside the slab.
template <class Executor>
struct with_sheaf {
  template <class Body>
  void for_each(const slab& own, const Body& body) const {
    sheaf::parallel_for(on, own.cells(), body);
  }
  template <class Body>
  double sum(const slab& own, const Body& body) const {
    return sheaf::parallel_reduce(on, own.cells(), sheaf::sum<double>{}, body);
  }
  template <class Body>
  double sum_inside(const slab& own, const Body& body) const {
    return sheaf::parallel_reduce(on, own.inside(), sheaf::sum<double>{}, body);
  }
  void update_halo(const slab& /*own*/, double* /*field*/) const {}

  Executor on;
};

struct outcome {
  /// At the start, and after each iteration.
  std::vector<double> residuals;
  double seconds;
};

template <class Loops>
outcome solve(const Loops& loops, const slab& own) {
  const int64_t row = own.side + 2;
  const int64_t plane = own.plane();
  // Each field has one more plane on either side.
  const int64_t origin = (own.low - 1) * plane;
  const int64_t cells = own.cells().size() + (2 * plane);
  const auto at = [=]
      SHEAF_FN(int64_t i, int64_t j, int64_t k) { return (i * plane) + (j * row) + k - origin; };
  sheaf::buffer<double> storage(4 * cells, 0.0);
  double* x = storage.read_write(loops.on).data();
  double* r = x + cells;
  double* p = r + cells;
  double* q = p + cells;

  const auto start = std::chrono::steady_clock::now();
  // A rough source term, so that every frequency has to converge.
  double squared = loops.sum_inside(own, [=] SHEAF_FN(int64_t i, int64_t j, int64_t k) {
    const int64_t c = at(i, j, k);
    r[c] = p[c] = 1.0 / static_cast<double>(1 + (((7 * i) + (13 * j) + (29 * k)) % 101));
    return r[c] * r[c];
  });
  const double target = squared * 1e-16;

  std::vector<double> residuals{std::sqrt(squared)};
  while (squared > target && std::ssize(residuals) <= 100 * own.side) {
    loops.update_halo(own, p);
    const double alpha =
        squared / loops.sum_inside(own, [=] SHEAF_FN(int64_t i, int64_t j, int64_t k) {
          const int64_t c = at(i, j, k);
          const double stencil = (6 * p[c]) - (p[c - 1] + p[c + 1]) - (p[c - row] + p[c + row]) -
                                 (p[c - plane] + p[c + plane]);
          q[c] = stencil;
          return p[c] * stencil;
        });
    const double next = loops.sum(own, [=] SHEAF_FN(int64_t cell) {
      const int64_t c = cell - origin;
      r[c] -= alpha * q[c];
      return r[c] * r[c];
    });
    const double beta = next / squared;
    loops.for_each(own, [=] SHEAF_FN(int64_t cell) {
      const int64_t c = cell - origin;
      x[c] += alpha * p[c];
      p[c] = r[c] + (beta * p[c]);
    });
    squared = next;
    residuals.push_back(std::sqrt(squared));
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return {residuals, elapsed.count()};
}

/// In gpu.cu, which nvcc compiles.
outcome solve_on_gpu(int64_t side);
