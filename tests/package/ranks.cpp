#include <sheaf/mpi.hpp>

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const double total =
      sheaf::mpi::reduce(MPI_COMM_WORLD, sheaf::cpu{}, std::array{1.0}, sheaf::sum<double>{});
  MPI_Finalize();
  return total == ranks ? 0 : 1;
} catch (const std::exception&) {
  return 2;
}
