#pragma once

#include "../group_id.hpp"

namespace sheaf::detail {

/// Calls `update(ids[j], j)` for each j.
template <class Id, class Update>
[[gnu::always_inline]] inline void for_each_located(const Id* ids, int count,
                                                    const Update& update) {
  // Under the mitigation of speculative store bypass, which virtual machines often have, a load
  // waits for the addresses of all earlier stores. So several addresses are loaded first.
  constexpr int at_once = 8;
  int j = 0;
  for (; j + at_once <= count; j += at_once) {
    std::array<std::size_t, at_once> places;
#pragma GCC unroll 8
    for (int k = 0; k < at_once; ++k) places[k] = ids[j + k];
    asm volatile("" ::: "memory");
#pragma GCC unroll 8
    for (int k = 0; k < at_once; ++k) update(places[k], j + k);
  }
  for (; j < count; ++j) update(ids[j], j);
}

/// The groups of a vector's rows, and how many groups there are.
struct located_rows {
  group_ids span() const { return {ids, static_cast<std::size_t>(count)}; }

  const group_id* ids;
  int count;
  std::size_t groups;
};

}  // namespace sheaf::detail
