#pragma once

#include "hash_slots.hpp"

namespace sheaf::detail {

/// The groups of a vector's rows, and how many groups there are.
struct located_rows {
  /// Calls `update(cells[group], j)` for each row j.
  template <class Cell, class Update>
  [[gnu::always_inline]] void update(Cell* cells, const Update& update) const {
    const group_id* const groups_of = ids;
    const int rows = count;
    if (groups > cached_groups) {
      for (int j = 0; j < rows; ++j) __builtin_prefetch(cells + groups_of[j], 1);
    }
    int j = 0;
    // Under the mitigation of speculative store bypass, which virtual machines often have, a load
    // waits for the addresses of all earlier stores. So several addresses are loaded first.
    constexpr int at_once = 8;
    for (; j + at_once <= rows; j += at_once) {
      std::array<std::size_t, at_once> places;
#pragma GCC unroll 8
      for (int k = 0; k < at_once; ++k) places[k] = groups_of[j + k];
      asm volatile("" ::: "memory");
#pragma GCC unroll 8
      for (int k = 0; k < at_once; ++k) update(cells[places[k]], j + k);
    }
    for (; j < rows; ++j) update(cells[groups_of[j]], j);
  }

  const group_id* ids;
  int count;
  std::size_t groups;
};

}  // namespace sheaf::detail
