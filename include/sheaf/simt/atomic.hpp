#pragma once

#include <sheaf/reduce/scalar.hpp>
#include <sheaf/simt/thread.hpp>

namespace sheaf {

/// Atomic access to a number, among all threads of a device. Each `fetch_` returns the old value.
/// If `Ordered`, it also acquires and releases, and so can publish other data.
template <class T, bool Ordered>
class atomic_ref {
  static_assert(detail::number<T> && !std::is_const_v<T> && (sizeof(T) == 4 || sizeof(T) == 8),
                "sheaf: atomics need a writable integer or float of 4 or 8 bytes.");

 public:
  SHEAF_INLINE explicit atomic_ref(T& target) : at_(&target) {}

  SHEAF_INLINE T load() const { return detail::primitives::load<Ordered>(at_); }
  SHEAF_INLINE void store(T value) const { detail::primitives::store<Ordered>(at_, value); }
  SHEAF_INLINE T exchange(T value) const {
    return detail::primitives::exchange<Ordered>(at_, value);
  }

  /// Writes `value` if the target has the bits of `expected`, and else updates `expected`.
  SHEAF_INLINE bool compare_exchange(T& expected, T value) const {
    const T wanted = expected;
    expected = detail::primitives::compare_and_swap<Ordered>(at_, wanted, value);
    return same_bits(expected, wanted);
  }

  SHEAF_INLINE T fetch_add(T value) const {
    if constexpr (detail::primitives::adds_natively<T>) {
      return detail::primitives::fetch_add<Ordered>(at_, value);
    } else {
      return fetch_update([value](T old) { return old + value; });
    }
  }
  SHEAF_INLINE T fetch_sub(T value) const {
    return fetch_add(detail::multiply(value, static_cast<T>(-1)));
  }
  SHEAF_INLINE T fetch_min(T value) const {
    return fetch_update(
        [value](T old) { return detail::best<detail::extreme::least>(old, value); });
  }
  SHEAF_INLINE T fetch_max(T value) const {
    return fetch_update(
        [value](T old) { return detail::best<detail::extreme::greatest>(old, value); });
  }
  SHEAF_INLINE T fetch_and(T value) const {
    return fetch_update([value](T old) { return old & value; });
  }
  SHEAF_INLINE T fetch_or(T value) const {
    return fetch_update([value](T old) { return old | value; });
  }
  SHEAF_INLINE T fetch_xor(T value) const {
    return fetch_update([value](T old) { return old ^ value; });
  }

  /// Replaces the value by `change(value)`, which it may call several times.
  template <class Change>
  SHEAF_INLINE T fetch_update(const Change& change) const {
    T old = load();
    // Most minima and flags change nothing, and then need no write, unless it must release.
    while ((Ordered || !same_bits(change(old), old)) && !compare_exchange(old, change(old))) {
    }
    return old;
  }

 private:
  SHEAF_INLINE static bool same_bits(T a, T b) {
    using bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    return std::bit_cast<bits>(a) == std::bit_cast<bits>(b);
  }

  T* at_;
};

/// Orders nothing else, as CUDA's `atomicAdd` and its kin.
template <class T>
SHEAF_INLINE atomic_ref<T, false> atomic(T& target) {
  return atomic_ref<T, false>(target);
}

template <class T>
SHEAF_INLINE atomic_ref<T, true> ordered_atomic(T& target) {
  return atomic_ref<T, true>(target);
}

}  // namespace sheaf
