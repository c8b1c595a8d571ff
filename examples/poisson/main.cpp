// Solves a Poisson problem on a cube by conjugate gradients, with Sheaf and with OpenMP.
// Usage: poisson [unknowns per side, 104 by default]. Fails if Sheaf's bits differ between runs.
#include <fmt/format.h>
#include <omp.h>

#include <bit>
#include <cstdlib>
#include <exception>
#include <vector>

#include "solver.hpp"

namespace {

struct with_openmp {
  template <class Body>
  void for_each(const slab& own, const Body body) const {
    const int64_t cells = own.cells().size();
#pragma omp parallel for simd num_threads(threads) firstprivate(body)
    for (int64_t c = 0; c < cells; ++c) body(c);
  }
  template <class Body>
  double sum(const slab& own, const Body body) const {
    const int64_t cells = own.cells().size();
    double total = 0;
#pragma omp parallel for simd num_threads(threads) firstprivate(body) reduction(+ : total)
    for (int64_t c = 0; c < cells; ++c) total += body(c);
    return total;
  }
  template <class Body>
  double sum_inside(const slab& own, const Body body) const {
    const int64_t side = own.side;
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
  void update_halo(const slab& /*own*/, double* /*field*/) const {}

  int threads;
  sheaf::cpu on{};
};

std::uint64_t show(const std::string& way, const outcome& run) {
  const auto bits = std::bit_cast<std::uint64_t>(run.residuals.back());
  fmt::print("{:<20}{:>12}{:>12.3e}  {:#018x}{:>9.3f}\n", way, run.residuals.size() - 1,
             run.residuals.back(), bits, run.seconds);
  return bits;
}

std::uint64_t show_cpu(int threads, int64_t side) {
  const with_sheaf<sheaf::cpu> loops{sheaf::cpu{{.threads = threads}}};
  return show(fmt::format("Sheaf, {} threads", threads), solve(loops, {side}));
}

/// Whether a device gives the CPU's bits, which for this side are `expected`.
bool device_agrees([[maybe_unused]] int64_t side, [[maybe_unused]] std::uint64_t expected) {
#if defined(POISSON_GPU)
  if (!sheaf::cuda_devices().empty()) return show("Sheaf, GPU", solve_on_gpu(side)) == expected;
#endif
  constexpr int64_t small = 15;
  fmt::print("\nWithout a GPU, {} unknowns on the simulated one:\n", small * small * small);
  const std::uint64_t on_cpu = show_cpu(2, small);
  return show("Sheaf, simulator", solve(with_sheaf<sheaf::sim>{}, {small})) == on_cpu;
}

}  // namespace

int main(int argc, char** argv) try {
  const int64_t side = argc > 1 ? std::strtoll(argv[1], nullptr, 10) : 104;
  if (side < 1 || side > 1000) throw std::invalid_argument("the side must be from 1 to 1000");

  fmt::print("Conjugate gradients on {} unknowns, with {} cores\n\n", side * side * side,
             omp_get_num_procs());
  fmt::print("{:<20}{:>12}{:>12}  {:<18}{:>9}\n", "", "iterations", "residual", "its bits",
             "seconds");
  for (const int threads : {1, 2, 7}) {
    show(fmt::format("OpenMP, {} threads", threads), solve(with_openmp{threads}, {side}));
    omp_pause_resource_all(omp_pause_soft);  // Idle threads would spin through the next run.
  }
  std::vector<std::uint64_t> bits;
  for (const int threads : {1, 2, 7}) bits.push_back(show_cpu(threads, side));

  const bool same = device_agrees(side, bits[0]) && bits[0] == bits[1] && bits[0] == bits[2];
  fmt::print("\nSheaf's bits are {} everywhere.\n", same ? "the same" : "NOT the same");
  return same ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "poisson: {}\n", error.what());
  return 2;
}
