// On the CPU, one more plane of an exact table lies around the first item of a call, and so takes
// nearly all. The address of its cell doesn't depend on the item, so later loads needn't wait.
#pragma once

#include <sheaf/scatter/exact_table.hpp>

namespace sheaf::detail {

struct near_cells {
  static constexpr std::uint64_t hidden_bit = std::uint64_t{1} << 52;

  /// If the item belongs to this plane, calls `add(cell, units)` and returns true.
  template <class Add>
  SHEAF_INLINE bool offer(std::int64_t bin, double item, const Add& add) const {
    const auto bits = std::bit_cast<std::uint64_t>(item);
    const std::int64_t factor = factors[bits >> 52];
    if (factor == 0) [[unlikely]] {
      return false;
    }
    auto mantissa = static_cast<std::int64_t>((bits & (hidden_bit - 1)) | hidden_bit);
    // Knowing that it is positive, g++ would multiply twice.
    if constexpr (!compiling_for_gpu) asm("" : "+r"(mantissa));
    add(cells[bin], static_cast<__uint128_t>(__int128_t{mantissa} * factor));
    return true;
  }

  /// For each sign and exponent, what turns a mantissa into the plane's units, or else 0.
  const std::int32_t* factors;
  wide_cell* cells;
};

/// Cells that take no item.
near_cells no_near_cells();

/// Joins an item to whichever plane it belongs to. Returns the cells that a thread may then add to
/// without atomics.
near_cells join_anywhere(const exact_table& table, std::int64_t bin, double item);

/// One thread's short cut into a table.
class near_shortcut {
 public:
  near_shortcut() = default;
  explicit near_shortcut(const exact_table& table) : table_(&table), near_(no_near_cells()) {}

  SHEAF_INLINE void join(std::int64_t bin, double item) {
    if constexpr (!compiling_for_gpu) {
      const auto add = [](wide_cell& cell, __uint128_t units) SHEAF_ALWAYS_INLINE {
        // As one integer, a cell takes an add and an add with carry.
        static_assert(std::endian::native == std::endian::little);
        using whole [[gnu::may_alias, gnu::aligned(alignof(wide_cell))]] = __uint128_t;
        reinterpret_cast<whole&>(cell) += units;
      };
      if (near_.offer(bin, item, add)) return;
      if (near_.cells != nullptr) {
        table_->join(bin, item);
      } else {
        near_ = join_anywhere(*table_, bin, item);
      }
    }
  }

 private:
  const exact_table* table_;
  near_cells near_;
};

}  // namespace sheaf::detail
