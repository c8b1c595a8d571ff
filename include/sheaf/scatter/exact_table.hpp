// Exact sums for many bins.
//
// A plane has a 128-bit cell for each bin, and takes the values of 24 neighbouring exponents. Each
// item thus adds to one cell, with no carry or guess, and most data opens only two or three planes.
#pragma once

#include <sheaf/reduce/limbs.hpp>
#include <sheaf/simt/atomic.hpp>

#include <array>

namespace sheaf::detail {

/// An item takes 77 bits, which leaves room for 2^50 of them.
struct wide_cell {
  SHEAF_INLINE friend wide_cell operator+(wide_cell a, wide_cell b) {
    const std::uint64_t sum = a.low + b.low;
    return {sum, a.high + b.high + (sum < b.low ? 1 : 0)};
  }

  std::uint64_t low;
  std::uint64_t high;
};

inline constexpr int plane_positions = 24;
/// Its two halves count the infinities of either sign.
inline constexpr int infinite_plane = (double_parts::highest_position / plane_positions) + 1;
/// See near_plane.hpp.
inline constexpr int near_plane = infinite_plane + 1;
inline constexpr int plane_count = near_plane + 1;

/// Makes the planes of a table on the host.
class plane_source;
/// Returns the zeroed plane whose address is then in `entry`.
std::uint64_t open_plane(plane_source& source, std::uint64_t& entry);

struct exact_table {
  SHEAF_INLINE void join(std::int64_t bin, double item) const {
    const double_parts parts(item);
    if (parts.mantissa == 0) return;
    if (!parts.finite()) {
      const std::uint64_t met = parts.kind();
      add(open(infinite_plane)[bin], {met & plus_infinity, met & minus_infinity});
      return;
    }
    const auto position = static_cast<unsigned>(parts.position);
    const unsigned shift = position % plane_positions;
    add(open(static_cast<int>(position / plane_positions))[bin],
        {static_cast<std::uint64_t>(parts.mantissa) << shift,
         static_cast<std::uint64_t>((parts.mantissa >> 1) >> (63 - shift))});
  }

  SHEAF_INLINE void add(wide_cell& cell, wide_cell item) const {
    if (shared) {
      const std::uint64_t low = atomic(cell.low).fetch_add(item.low) + item.low;
      const std::uint64_t high = item.high + (low < item.low ? 1 : 0);
      if (high != 0) atomic(cell.high).fetch_add(high);
    } else {
      cell = cell + item;
    }
  }

  SHEAF_INLINE wide_cell* open(int k) const {
    if constexpr (!compiling_for_gpu) {
      if (source != nullptr) {
        const std::uint64_t known = __atomic_load_n(&addresses[k], __ATOMIC_ACQUIRE);
        return cells_at(known != 0 ? known : open_plane(*source, addresses[k]));
      }
    }
    wide_cell* const cells = ready + (bins * (k == infinite_plane ? 0 : 1 + k - lowest_plane));
    const auto entry = atomic(addresses[k]);
    if (entry.load() == 0) entry.store(reinterpret_cast<std::uint64_t>(cells));
    return cells;
  }

  /// Null if nothing has been added to it.
  SHEAF_INLINE wide_cell* plane(int k) const { return cells_at(addresses[k]); }

  /// Those of all planes, or 0.
  std::uint64_t* addresses;
  std::int64_t bins;
  bool shared;
  /// On a device, where all planes from `lowest_plane` on lie ready, zeroed, behind the infinite
  /// one.
  wide_cell* ready = nullptr;
  int lowest_plane = 0;
  plane_source* source = nullptr;

 private:
  SHEAF_INLINE static wide_cell* cells_at(std::uint64_t address) {
    return reinterpret_cast<wide_cell*>(address);  // NOLINT(performance-no-int-to-ptr)
  }
};

}  // namespace sheaf::detail
