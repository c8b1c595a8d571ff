#pragma once

#include <sheaf/scatter/exact_table.hpp>

namespace sheaf::detail {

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
