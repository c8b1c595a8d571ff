// Reductions, scans and grouped aggregates across MPI ranks, with the bits of one process.
#pragma once

#include <sheaf/sheaf.hpp>

#include <sheaf/mpi/aggregate.hpp>
#include <sheaf/mpi/exact_op.hpp>
#include <sheaf/mpi/reduce.hpp>
#include <sheaf/mpi/scan.hpp>
