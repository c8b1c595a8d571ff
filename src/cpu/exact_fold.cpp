// Splits floats into integer limbs in vector registers.
// If nothing is left after the last limb, and the first didn't overflow, they hold a value exactly.
#include <sheaf/cpu/fold/exact_fold.hpp>

#include <algorithm>
#include <array>
#include <bit>

#include "../arith/arith.hpp"

namespace sheaf::detail {
namespace {

constexpr int window_limb_bits = 51;
/// The limbs of so many items add up to less than 2^63.
constexpr int chunk_items = 2048;
/// Beyond this, adding items one by one is as fast.
constexpr int most_limbs = 8;
/// A window that was widened for a few items narrows again after this many chunks.
constexpr int window_lifetime = 64;

template <class T>
SHEAF_ALWAYS_INLINE inline limb_window window_for(const T* items, int count) {
  std::uint32_t highest = 0;
  std::uint32_t lowest = UINT32_MAX;
  for (int j = 0; j < count; ++j) {
    const std::uint64_t magnitude = std::bit_cast<std::uint64_t>(double{items[j]}) << 1;
    highest = greater(highest, static_cast<std::uint32_t>(magnitude >> 53));
    lowest = lesser(lowest, static_cast<std::uint32_t>((magnitude - 1) >> 53));  // Skips zeros.
  }
  // A little room at both ends spares most later chunks a second look.
  const int end = static_cast<int>(highest) + 52 + 3;
  const int begin =
      static_cast<int>(std::min(lowest, highest)) + 52 - std::numeric_limits<T>::digits - 3;
  const auto limbs = static_cast<int>(ceil_div(end - std::max(begin, 0), window_limb_bits));
  const int rounded_limbs = limbs > 4 ? (limbs + 1) / 2 * 2 : limbs;
  const int top = std::max(end - window_limb_bits, (rounded_limbs - 1) * window_limb_bits);
  const bool possible = rounded_limbs <= most_limbs && top < double_parts::highest_position;
  return {top, possible ? rounded_limbs : 0, window_lifetime};
}

/// Adds the items if the window holds them all, and returns whether it did.
template <int Limbs, class T>
SHEAF_ALWAYS_INLINE inline bool split(exact_accumulator& total, int top, const T* items, int count,
                                      reading way) {
  std::array<std::uint64_t, Limbs> magic_bits;
  for (int k = 0; k < Limbs; ++k) {
    const std::uint64_t exponent = top - (k * window_limb_bits) + 1;
    magic_bits[k] = (exponent << 52) | (std::uint64_t{1} << 51);
  }
  std::array<std::uint64_t, Limbs> sums{};
  std::uint64_t overflow = 0;
  std::uint64_t left_over = 0;

  const int slice = way == reading::cached ? count : 256;
  for (int first = 0; first < count; first += slice) {
    const int end = lesser(first + slice, count);
    prefetch_ahead(way, items + first, slice * sizeof(T));
    for (int j = first; j < end; ++j) {
      double rest = items[j];
#pragma GCC unroll 8
      for (int k = 0; k < Limbs; ++k) {
        // With the magic's bits added back, the compiler need not take them off for each item.
        const std::uint64_t shifted =
            sheaf_cut_limb(&rest, sheaf_bits_double(magic_bits[k])) + magic_bits[k];
        sums[k] += shifted;
        if (k == 0) overflow |= shifted ^ magic_bits[0];
      }
      left_over |= std::bit_cast<std::uint64_t>(rest);
    }
  }
  if ((overflow >> 52) != 0 || (left_over << 1) != 0) return false;
  for (int k = 0; k < Limbs; ++k) {
    total.add_units(static_cast<std::int64_t>(sums[k] - (count * magic_bits[k])),
                    top - (k * window_limb_bits));
  }
  return true;
}

template <class T>
SHEAF_ALWAYS_INLINE inline bool add_chunk(exact_accumulator& total, const limb_window& window,
                                          const T* items, int count, reading way) {
  switch (window.limbs) {
    case 1:
      return split<1>(total, window.top, items, count, way);
    case 2:
      return split<2>(total, window.top, items, count, way);
    case 3:
      return split<3>(total, window.top, items, count, way);
    case 4:
      return split<4>(total, window.top, items, count, way);
    case 6:
      return split<6>(total, window.top, items, count, way);
    case most_limbs:
      return split<most_limbs>(total, window.top, items, count, way);
    default:
      return false;
  }
}

template <class T>
void add_all(exact_accumulator& total, limb_window& window, const T* all, int all_count, isa set,
             reading way) {
  dispatch<code::vetted>(set, [&]() SHEAF_ALWAYS_INLINE {
    for (int done = 0; done < all_count; done += chunk_items) {
      const T* const items = all + done;
      const int count = lesser(all_count - done, chunk_items);
      bool guessed = --window.lifetime > 0 && window.limbs > 0;
      if (!guessed) window = window_for(items, count);
      while (!add_chunk(total, window, items, count, way)) {
        if (!std::exchange(guessed, false)) {
          for (int j = 0; j < count; ++j) total += items[j];
          break;
        }
        window = window_for(items, count);
      }
    }
  });
}

}  // namespace

void add_exactly(exact_accumulator& total, limb_window& window, const double* items, int count,
                 isa set, reading way) {
  add_all(total, window, items, count, set, way);
}

void add_exactly(exact_accumulator& total, limb_window& window, const float* items, int count,
                 isa set, reading way) {
  add_all(total, window, items, count, set, way);
}

}  // namespace sheaf::detail
