#pragma once

#include <sheaf/reduce/limbs.hpp>

#include <array>

namespace sheaf {

/// The sum of up to 2^63 doubles, with no rounding. It is trivially copyable, and starts at 0.
class exact_accumulator {
 public:
  SHEAF_INLINE exact_accumulator& operator+=(double item) {
    const detail::double_parts parts(item);
    if (parts.finite()) {
      add_units(parts.mantissa, parts.position);
    } else {
      infinities_ |= parts.kind();
    }
    return *this;
  }
  SHEAF_INLINE exact_accumulator& operator-=(double item) { return *this += -item; }

  /// Merges the sum of other items.
  SHEAF_INLINE exact_accumulator& operator+=(const exact_accumulator& other) {
    for (int k = 0; k < limb_count; ++k) limbs_[k] += other.limbs_[k];
    infinities_ |= other.infinities_;
    count(other.pending_ + 1);
    return *this;
  }

  /// The nearest `T`, ties to even. A sum of 0 is +0.
  template <detail::binary32_or_64 T = double>
  SHEAF_INLINE T rounded() const {
    if (infinities_ != detail::no_infinity) return detail::value_of_infinities<T>(infinities_);
    auto limbs = limbs_;
    int low = 0;
    int high = limb_count - 1;
    while (low < high && limbs[low] == 0) ++low;
    while (high > low && limbs[high] == 0) --high;
    return detail::round_limbs<T>(limbs.data(), low, detail::lesser(high + 1, limb_count - 1));
  }

  /// Adds `value * 2^(position - 1074)`, for a position from 0 to 2045.
  SHEAF_INLINE void add_units(std::int64_t value, int position) {
    detail::add_to_limbs(limbs_.data(), value, position);
    count(1);
  }

  /// Calls `visit(value, position)` with 32-bit terms that `add_units` could add up to the finite
  /// part of this sum. Returns the infinities that it has met.
  template <class Visit>
  std::uint32_t for_each_limb(const Visit& visit) const {
    auto limbs = limbs_;
    detail::carry_limbs(limbs.data(), 0, limb_count - 1);
    const int sign = limbs.back() < 0 ? -1 : 1;
    detail::carry_limbs(limbs.data(), 0, limb_count - 1, sign);
    for (int k = 0; k < limb_count; ++k) {
      if (limbs[k] != 0) visit(sign * limbs[k], k * detail::limb_bits);
    }
    return infinities_;
  }

 private:
  /// 2098 bits for a double, and 63 more for their count.
  static constexpr int limb_count = 68;
  /// Two accumulators with this many additions pending can still be merged.
  static constexpr std::uint32_t most_pending = 1U << 29;

  SHEAF_INLINE void count(std::uint32_t additions) {
    pending_ += additions;
    if (pending_ < most_pending) return;
    detail::carry_limbs(limbs_.data(), 0, limb_count - 1);
    pending_ = 0;
  }

  std::array<std::int64_t, limb_count> limbs_{};
  std::uint32_t pending_ = 0;
  std::uint32_t infinities_ = detail::no_infinity;
};

/// The true sum, rounded once. No order, and no overflow on the way, can change it.
template <class T>
struct exact_sum : detail::vetted {
  static_assert(detail::binary32_or_64<T>, "sheaf: exact_sum adds floats or doubles.");
  using value_type = exact_accumulator;
  using item_type = T;
  static constexpr bool commutative = true;
  static constexpr bool order_independent = true;

  SHEAF_INLINE static value_type identity() { return {}; }
  SHEAF_INLINE static value_type lift(T item, std::int64_t /*index*/) {
    return value_type{} += item;
  }
  SHEAF_INLINE static void absorb(value_type& total, T item, std::int64_t /*index*/) {
    total += item;
  }
  SHEAF_INLINE static void join(value_type& left, const value_type& right) { left += right; }
  SHEAF_INLINE static T finish(const value_type& total) { return total.rounded<T>(); }
  SHEAF_INLINE static value_type resume(T result) { return lift(result, 0); }
};

/// The same, but the result is the accumulator, to be merged with others before it is rounded.
template <class T>
struct exact_partial_sum : exact_sum<T> {
  SHEAF_INLINE static exact_accumulator finish(const exact_accumulator& total) { return total; }
  SHEAF_INLINE static exact_accumulator resume(const exact_accumulator& result) { return result; }
};

namespace detail {

template <class R>
concept sums_exactly = binary32_or_64<item_t<R>> && std::is_base_of_v<exact_sum<item_t<R>>, R>;

}  // namespace detail
}  // namespace sheaf
