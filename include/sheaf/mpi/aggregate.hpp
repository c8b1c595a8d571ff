// Grouped aggregates over the rows of all ranks, with the bits of one pass over them all. Rows may
// be dealt out in any way. All ranks give the same query, over columns of the same types.
#pragma once

#include <mpi.h>
#include <sheaf/query/device.hpp>

namespace sheaf::mpi {

/// Every rank gets all groups. What goes wrong on one rank is thrown on all.
table aggregate(MPI_Comm comm, const cpu& on, source rows, const query& asked,
                const run_options& options = {});
table aggregate(MPI_Comm comm, const device& on, source rows, const query& asked,
                const run_options& options = {});

/// Each group goes to one rank, which its key and the number of ranks decide. So no rank has to
/// hold all groups. A query without keys gives its row to every rank.
table aggregate_share(MPI_Comm comm, const cpu& on, source rows, const query& asked,
                      const run_options& options = {});
table aggregate_share(MPI_Comm comm, const device& on, source rows, const query& asked,
                      const run_options& options = {});

}  // namespace sheaf::mpi
