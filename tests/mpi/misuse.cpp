// Each case must fail with exactly one error, which holds the text beside it.
#include <sheaf/mpi.hpp>

#include <string>

struct opaque {
  std::string text;
};

// NOLINTNEXTLINE(misc-use-internal-linkage): nothing calls it, so it would be reported as unused.
void misuse([[maybe_unused]] MPI_Comm comm, [[maybe_unused]] const sheaf::cpu& cpu) {
#if defined(opaque_value)  // give the reducer pack(value) and unpack(bytes)
  sheaf::mpi::parallel_reduce(
      comm, cpu, sheaf::range(10),
      sheaf::make_reducer(opaque{}, [](opaque a, const opaque&) { return a; }),
      [](int) { return opaque{}; });
#elif defined(groups_on_ranks)  // not an nd_range
  sheaf::mpi::parallel_reduce(comm, cpu, sheaf::nd_range(8, 4), sheaf::sum<int>{},
                              [](sheaf::nd_item<1>) { return 1; });
#endif
}
