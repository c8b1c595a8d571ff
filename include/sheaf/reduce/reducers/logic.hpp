#pragma once

#include <sheaf/reduce/reducer.hpp>

namespace sheaf {
namespace detail {

enum class bit_operation : std::uint8_t { conjunction, disjunction, difference };

template <class T, bit_operation Operation>
struct bitwise : vetted {
  static_assert(std::integral<T>, "sheaf: bit_and, bit_or and bit_xor need an integer type.");
  using value_type = T;
  static constexpr bool commutative = true;
  static constexpr bool order_independent = true;

  SHEAF_INLINE T identity() const {
    return static_cast<T>(Operation == bit_operation::conjunction ? -1 : 0);
  }

  // Any width will do, which lets a back end hold a bool in an integer that vectorises.
  template <std::integral Bits>
  SHEAF_INLINE void join(Bits& left, const Bits& right) const {
    if constexpr (Operation == bit_operation::conjunction) {
      left &= right;
    } else if constexpr (Operation == bit_operation::disjunction) {
      left |= right;
    } else {
      left ^= right;
    }
  }
};

}  // namespace detail

template <class T>
struct bit_and : detail::bitwise<T, detail::bit_operation::conjunction> {};
template <class T>
struct bit_or : detail::bitwise<T, detail::bit_operation::disjunction> {};
template <class T>
struct bit_xor : detail::bitwise<T, detail::bit_operation::difference> {};

/// Whether every item is true. The body still runs for each index.
struct all : bit_and<bool> {};

/// Whether some item is true. The body still runs for each index.
struct any : bit_or<bool> {};

/// How many items are true.
struct count : detail::vetted {
  using value_type = std::int64_t;
  using item_type = bool;
  static constexpr bool commutative = true;
  static constexpr bool order_independent = true;

  SHEAF_INLINE static value_type identity() { return 0; }
  template <std::integral Tally>
  SHEAF_INLINE void join(Tally& left, const Tally& right) const {
    left = detail::add(left, right);
  }
};

}  // namespace sheaf
