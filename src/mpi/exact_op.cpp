#include <sheaf/mpi/exact_op.hpp>

#include <sheaf/reduce/reducers/exact_sum.hpp>

#include <cstdio>

#include "channel.hpp"

namespace sheaf::mpi {
namespace {

// NOLINTNEXTLINE(readability-non-const-parameter): MPI gives the signature.
void add_accumulators(void* in, void* in_out, int* count, MPI_Datatype* type) {
  if (*type != exact_accumulator_type()) {
    // An MPI_Op has no way to return an error.
    static_cast<void>(std::fputs(
        "sheaf::mpi::exact_sum_op: the datatype must be sheaf::mpi::exact_accumulator_type()\n",
        stderr));
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  for (std::size_t at = 0; at < *count * sizeof(exact_accumulator);
       at += sizeof(exact_accumulator)) {
    char* const place = static_cast<char*>(in_out) + at;
    auto total = detail::across::load<exact_accumulator>(place);
    total += detail::across::load<exact_accumulator>(static_cast<const char*>(in) + at);
    std::memcpy(place, &total, sizeof total);
  }
}

}  // namespace

MPI_Datatype exact_accumulator_type() {
  detail::across::check_mpi_runs("sheaf::mpi::exact_accumulator_type");
  static MPI_Datatype type = [] {
    MPI_Datatype made = MPI_DATATYPE_NULL;
    detail::across::check_mpi(MPI_Type_contiguous(sizeof(exact_accumulator), MPI_BYTE, &made));
    detail::across::check_mpi(MPI_Type_commit(&made));
    return made;
  }();
  return type;
}

MPI_Op exact_sum_op() {
  detail::across::check_mpi_runs("sheaf::mpi::exact_sum_op");
  static MPI_Op op = [] {
    MPI_Op made = MPI_OP_NULL;
    detail::across::check_mpi(MPI_Op_create(add_accumulators, /*commute=*/1, &made));
    return made;
  }();
  return op;
}

}  // namespace sheaf::mpi
