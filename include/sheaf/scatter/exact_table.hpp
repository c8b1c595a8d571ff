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

/// Rounds the bins of some tables, and leaves their cells zero.
class exact_reader {
 public:
  SHEAF_INLINE exact_reader(const exact_table* tables, int count, int near_position = 0)
      : tables_(tables), count_(count), near_position_(near_position) {
    for (int k = 0; k < plane_count; ++k) {
      bool open = false;
      for (int t = 0; t < count; ++t) open = open || tables[t].plane(k) != nullptr;
      if (open) planes_[open_++] = static_cast<std::uint8_t>(k);
    }
  }

  /// The planes that are open in any table.
  int planes() const { return open_; }
  int plane(int p) const { return planes_[p]; }

  template <class T>
  SHEAF_INLINE T take(std::int64_t bin, T old) const {
    const double_parts start(old);
    std::uint32_t met = start.finite() ? no_infinity : start.kind();
    limb_range sum;
    if (start.finite()) sum.add(start.mantissa, start.position);
    for (int p = 0; p < open_; ++p) {
      const int k = planes_[p];
      const wide_cell cell = take_cell(k, bin);
      if (k == infinite_plane) {
        met |= (cell.low != 0 ? plus_infinity : no_infinity) |
               (cell.high != 0 ? minus_infinity : no_infinity);
      } else {
        const int position = k == near_plane ? near_position_ : k * plane_positions;
        sum.add(static_cast<std::uint32_t>(cell.low), position);
        sum.add(static_cast<std::int64_t>(cell.low >> 32), position + 32);
        sum.add(static_cast<std::int64_t>(cell.high), position + 64);
      }
    }
    return met != no_infinity ? value_of_infinities<T>(met) : sum.rounded<T>();
  }

 private:
  /// Limbs that are cleared only as far as they are used, because most bins need few.
  class limb_range {
   public:
    SHEAF_INLINE void add(std::int64_t value, int position) {
      if (value == 0) return;
      const int first = position / limb_bits;
      if (high_ < low_) {
        low_ = first;
        high_ = first - 1;
      }
      while (low_ > first) limbs_[--low_] = 0;
      while (high_ < first + 3) limbs_[++high_] = 0;
      add_to_limbs(limbs_.data(), value, position);
    }

    template <class T>
    SHEAF_INLINE T rounded() {
      return high_ < low_ ? T{} : round_limbs<T>(limbs_.data(), low_, high_);
    }

   private:
    std::array<std::int64_t, (((infinite_plane * plane_positions) + 64) / limb_bits) + 4> limbs_;
    int low_ = 0;
    int high_ = -1;
  };

  SHEAF_INLINE wide_cell take_cell(int k, std::int64_t bin) const {
    wide_cell sum{};
    for (int t = 0; t < count_; ++t) {
      wide_cell* const cells = tables_[t].plane(k);
      if (cells != nullptr) sum = sum + std::exchange(cells[bin], {});
    }
    return sum;
  }

  const exact_table* tables_;
  int count_;
  int near_position_;
  int open_ = 0;
  std::array<std::uint8_t, plane_count> planes_;
};

}  // namespace sheaf::detail
