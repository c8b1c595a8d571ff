// Finds the rows that are flagged, a word of flags at a time, with no branch for each row.
#pragma once

#include <bit>
#include <cstring>

#include "vec.hpp"

namespace sheaf::detail {

/// The lowest bits of eight bytes.
inline std::uint64_t eight_flags(const std::uint8_t* flags) {
  std::uint64_t eight = 0;
  std::memcpy(&eight, flags, sizeof eight);
  return (eight * 0x0102040810204080U) >> 56;
}

/// Calls `visit(j)` for each row whose flag, which is 0 or 1, is `Wanted`.
template <int Wanted, class Visit>
[[gnu::always_inline]] inline void for_each_flagged(const std::uint8_t* flags, int count,
                                                    const Visit& visit) {
  int first = 0;
  for (; first + 64 <= count; first += 64) {
    std::uint64_t bits = 0;
#pragma GCC unroll 8
    for (int k = 0; k < 64; k += 8) bits |= eight_flags(flags + first + k) << k;
    if (Wanted == 0) bits = ~bits;
    for (; bits != 0; bits &= bits - 1) visit(first + std::countr_zero(bits));
  }
  for (; first < count; ++first) {
    if (flags[first] == Wanted) visit(first);
  }
}

/// For each byte, the places of its bits that are set, and their count.
struct set_bits {
  constexpr set_bits() {
    for (std::size_t byte = 0; byte < counts.size(); ++byte) {
      for (row_number bit = 0; bit < 8; ++bit) {
        if (((byte >> bit) & 1) != 0) places[byte][counts[byte]++] = bit;
      }
    }
  }
  alignas(16) std::array<std::array<row_number, 8>, 256> places{};
  std::array<std::uint8_t, 256> counts{};
};
inline constexpr set_bits bits_of_bytes;

template <int Wanted>
std::span<row_number> list_flagged(const std::uint8_t* flags, int count,
                                   per_row<row_number>& rows) {
  using eight_rows [[gnu::vector_size(16)]] = row_number;
  std::size_t listed = 0;
  int first = 0;
  eight_rows start{};
#pragma GCC unroll 4
  for (; first + 8 <= count; first += 8) {
    const std::uint64_t byte = eight_flags(flags + first) ^ (Wanted == 0 ? 0xFF : 0);
    eight_rows places;
    std::memcpy(&places, &bits_of_bytes.places[byte], sizeof places);
    places += start;
    start += 8;
    std::memcpy(&rows[listed], &places, sizeof places);
    listed += bits_of_bytes.counts[byte];
  }
  for (; first < count; ++first) {
    if (flags[first] == Wanted) rows[listed++] = first;
  }
  return std::span(rows).first(listed);
}

}  // namespace sheaf::detail
