// The exact sum, for codes that keep their own MPI_Allreduce, MPI_Reduce or MPI_Scan.
#pragma once

#include <mpi.h>

namespace sheaf::mpi {

/// The datatype of one `sheaf::exact_accumulator`. It lasts until MPI_Finalize: don't free it.
MPI_Datatype exact_accumulator_type();

/// Adds values of that datatype, and aborts the job if it is given another. Don't free it either.
MPI_Op exact_sum_op();

}  // namespace sheaf::mpi
