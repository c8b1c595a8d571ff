// The same solver with a slab of the cube on each MPI rank.
// Usage: mpirun -n RANKS poisson_mpi [unknowns per side, 104 by default]. Fails unless every
// iteration's residual has the bits that one process gets.
#include <fmt/format.h>
#include <sheaf/mpi.hpp>

#include <bit>
#include <cstdlib>
#include <exception>

#include "solver.hpp"

namespace {

struct with_ranks : with_sheaf<sheaf::cpu> {
  with_ranks() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  }

  template <class Body>
  double sum(const slab& own, const Body& body) const {
    const auto cells = sheaf::mpi::part_of(slab{own.side}.cells(), own.cells());
    return sheaf::mpi::parallel_reduce(MPI_COMM_WORLD, on, cells, sheaf::sum<double>{}, body);
  }
  template <class Body>
  double sum_inside(const slab& own, const Body& body) const {
    const auto cells = sheaf::mpi::part_of(slab{own.side}.inside(), own.inside());
    return sheaf::mpi::parallel_reduce(MPI_COMM_WORLD, on, cells, sheaf::sum<double>{}, body);
  }

  void update_halo(const slab& own, double* field) const {
    const auto plane = static_cast<int>(own.plane());
    const auto pass = [&](int64_t from, int target, int64_t to, int source) {
      MPI_Sendrecv(field + (from * plane), plane, MPI_DOUBLE, target, 0, field + (to * plane),
                   plane, MPI_DOUBLE, source, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    };
    const int below = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    const int above = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    pass(own.high - own.low, above, 0, below);
    pass(1, below, own.high - own.low + 1, above);
  }

  int rank = 0;
  int ranks = 0;
};

void show(const std::string& way, const outcome& run) {
  fmt::print("{:<14}{:>5} iterations, residual {:.3e} ({:#018x}), {:.3f} s\n", way,
             run.residuals.size() - 1, run.residuals.back(),
             std::bit_cast<std::uint64_t>(run.residuals.back()), run.seconds);
}

int compare(int64_t side) try {
  const with_ranks loops;
  if (side < loops.ranks || side > 1000) {
    throw std::invalid_argument("the side must be from the number of ranks to 1000");
  }
  const auto start_of = [&](int rank) { return (side + 2) * rank / loops.ranks; };
  const outcome shared = solve(loops, {side, start_of(loops.rank), start_of(loops.rank + 1)});
  if (loops.rank != 0) return 0;

  const outcome alone = solve(with_sheaf<sheaf::cpu>{}, {side});
  show(fmt::format("{} ranks", loops.ranks), shared);
  show("One process", alone);
  const bool same = shared.residuals == alone.residuals;
  fmt::print("The residuals' bits are {} in every iteration.\n",
             same ? "the same" : "NOT the same");
  return same ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "poisson_mpi: {}\n", error.what());
  return 2;
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const int status = compare(argc > 1 ? std::strtoll(argv[1], nullptr, 10) : 104);
  MPI_Finalize();
  return status;
}
