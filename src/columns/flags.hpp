// Finds the rows that are flagged, a word of flags at a time, with no branch for each row.
#pragma once

#include <bit>
#include <cstring>

#include "vec.hpp"

namespace sheaf::detail {

/// Calls `visit(j)` for each row whose flag, which is 0 or 1, is `Wanted`.
template <int Wanted, class Visit>
[[gnu::always_inline]] inline void for_each_flagged(const std::uint8_t* flags, int count,
                                                    const Visit& visit) {
  int first = 0;
  for (; first + 64 <= count; first += 64) {
    std::uint64_t bits = 0;
#pragma GCC unroll 8
    for (int k = 0; k < 64; k += 8) {
      std::uint64_t eight = 0;
      std::memcpy(&eight, flags + first + k, sizeof eight);
      bits |= ((eight * 0x0102040810204080U) >> 56) << k;  // Gathers the lowest bit of each byte.
    }
    if (Wanted == 0) bits = ~bits;
    for (; bits != 0; bits &= bits - 1) visit(first + std::countr_zero(bits));
  }
  for (; first < count; ++first) {
    if (flags[first] == Wanted) visit(first);
  }
}

template <int Wanted>
std::span<row_number> list_flagged(const std::uint8_t* flags, int count,
                                   per_row<row_number>& rows) {
  std::size_t listed = 0;
  for_each_flagged<Wanted>(flags, count, [&](int j) { rows[listed++] = j; });
  return std::span(rows).first(listed);
}

}  // namespace sheaf::detail
