// Counts what this rank sends, through MPI's profiling interface. One file of a program includes
// it.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <cstdint>

struct traffic {
  std::int64_t messages = 0;
  std::int64_t longest = 0;
};

inline traffic sent_so_far;

template <class Call>
traffic traffic_of(const Call& call) {
  sent_so_far = {};
  call();
  return sent_so_far;
}

inline void count_message(int count, MPI_Datatype type) {
  int size = 0;
  PMPI_Type_size(type, &size);
  ++sent_so_far.messages;
  sent_so_far.longest = std::max(sent_so_far.longest, std::int64_t{count} * size);
}

// NOLINTBEGIN(misc-definitions-in-headers): they replace the library's.
int MPI_Send(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  count_message(count, datatype);
  return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request* request) {
  count_message(count, datatype);
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}
// NOLINTEND(misc-definitions-in-headers)
