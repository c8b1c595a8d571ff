// Communicators of several sizes, and ways to cut items among their ranks.
#pragma once

#include <sheaf/mpi.hpp>
#include <support/backends.hpp>

#include <algorithm>
#include <string>

namespace support {

struct ranks {
  explicit ranks(MPI_Comm of) : comm(of) {
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
  }

  MPI_Comm comm;
  int rank = 0;
  int size = 0;
};

/// Calls `test(ranks)` on communicators of each size. Their ranks run against those of the world.
template <class Test>
void for_each_size(const Test& test) {
  const ranks world(MPI_COMM_WORLD);
  for (int first = (world.size + 1) / 2; first <= world.size; ++first) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(world.comm, world.rank < first ? 0 : 1, -world.rank, &comm);
    const ranks some(comm);
    SCOPED_TRACE("rank " + std::to_string(some.rank) + " of " + std::to_string(some.size));
    test(some);
    MPI_Comm_free(&comm);
  }
}

struct cut {
  template <class T>
  std::vector<T> of(const std::vector<T>& all) const {
    return {all.begin() + first, all.begin() + last};
  }
  sheaf::range<> range() const { return {first, last}; }

  ranks among;
  int64_t items;
  int64_t first;
  int64_t last;
};

/// Way 0 is even, way 1 has a few items on each rank but the last, and the others are random, with
/// some slices empty.
inline cut cut_of(const ranks& among, int64_t items, unsigned way) {
  std::mt19937_64 random(way + (10 * items));
  std::vector<int64_t> bounds{0, items};
  for (int k = 1; k < among.size; ++k) {
    const auto anywhere = static_cast<int64_t>(random() % (items + 1));
    if (way == 0) bounds.push_back(items * k / among.size);
    if (way == 1) bounds.push_back(std::min<int64_t>(items, 3 * k));
    if (way > 1) bounds.push_back(random() % 4 == 0 ? bounds[random() % bounds.size()] : anywhere);
  }
  std::ranges::sort(bounds);
  return {among, items, bounds[among.rank], bounds[among.rank + 1]};
}

template <class Test>
void for_each_cut(std::initializer_list<int64_t> counts, const Test& test) {
  for_each_size([&](const ranks& among) {
    for (const int64_t items : counts) {
      for (unsigned way = 0; way < 4; ++way) {
        const cut own = cut_of(among, items, way);
        SCOPED_TRACE("items " + std::to_string(own.first) + " to " + std::to_string(own.last) +
                     " of " + std::to_string(items));
        test(own);
      }
    }
  });
}

/// Calls `call(executor)`, with `cpu` on some ranks and `sim` on the others.
template <class Call>
auto on_mixed(const cut& own, const Call& call) {
  static const sheaf::sim gpu;
  if ((own.among.rank + own.items) % 2 == 0) return call(gpu);
  return call(sheaf::cpu{{.threads = 1 + (own.among.rank % 3)}});
}

}  // namespace support
