// What a thread can do by itself and with its block, on a GPU. host/primitives.hpp has the same
// names.
#pragma once

#include <sheaf/simt/host/kernel.hpp>

#include <bit>
#include <cstdint>
#include <type_traits>

#define SHEAF_UNROLL _Pragma("unroll")
#define SHEAF_NO_UNROLL _Pragma("unroll 1")

namespace sheaf::detail::primitives {

using word = std::uint32_t;

SHEAF_INLINE bool barrier_any(host_kernel*, bool vote, std::uint32_t) {
  return __syncthreads_or(vote) != 0;
}
SHEAF_INLINE void barrier(host_kernel*, std::uint32_t) { __syncthreads(); }
SHEAF_INLINE void warp_barrier(host_kernel*, std::uint32_t mask) { __syncwarp(mask); }
SHEAF_INLINE word shuffle(host_kernel*, std::uint32_t mask, word own, int source_lane) {
  return __shfl_sync(mask, own, source_lane);
}

SHEAF_INLINE void check_index(host_kernel*, const char*, std::int64_t, std::int64_t) {}

template <class T>
using atomic_bits = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;

template <class T>
SHEAF_INLINE atomic_bits<T>* bits_at(T* at) {
  return reinterpret_cast<atomic_bits<T>*>(at);
}

// These built-ins take their order only as a literal.
#define SHEAF_ATOMIC(order, function, ...)                          \
  (Ordered ? function(__VA_ARGS__, order, __NV_THREAD_SCOPE_DEVICE) \
           : function(__VA_ARGS__, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE))

template <bool Ordered, class T>
SHEAF_INLINE T load(T* at) {
  return std::bit_cast<T>(SHEAF_ATOMIC(__NV_ATOMIC_ACQUIRE, __nv_atomic_load_n, bits_at(at)));
}

template <bool Ordered, class T>
SHEAF_INLINE void store(T* at, T value) {
  const auto bits = std::bit_cast<atomic_bits<T>>(value);
  SHEAF_ATOMIC(__NV_ATOMIC_RELEASE, __nv_atomic_store_n, bits_at(at), bits);
}

template <bool Ordered, class T>
SHEAF_INLINE T exchange(T* at, T value) {
  const auto bits = std::bit_cast<atomic_bits<T>>(value);
  return std::bit_cast<T>(
      SHEAF_ATOMIC(__NV_ATOMIC_ACQ_REL, __nv_atomic_exchange_n, bits_at(at), bits));
}

/// Returns what it found.
template <bool Ordered, class T>
SHEAF_INLINE T compare_and_swap(T* at, T expected, T value) {
  auto seen = std::bit_cast<atomic_bits<T>>(expected);
  const auto bits = std::bit_cast<atomic_bits<T>>(value);
  if constexpr (Ordered) {
    __nv_atomic_compare_exchange_n(bits_at(at), &seen, bits, false, __NV_ATOMIC_ACQ_REL,
                                   __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE);
  } else {
    seen = atomicCAS(bits_at(at), seen, bits);
  }
  return std::bit_cast<T>(seen);
}

// The instruction for floats flushes subnormals, as no other back end does.
template <class T>
inline constexpr bool adds_natively = !std::is_same_v<T, float>;

template <bool Ordered, class T>
SHEAF_INLINE T fetch_add(T* at, T value) {
  using operand = std::conditional_t<std::is_integral_v<T>, atomic_bits<T>, T>;
  return static_cast<T>(SHEAF_ATOMIC(__NV_ATOMIC_ACQ_REL, __nv_atomic_fetch_add,
                                     reinterpret_cast<operand*>(at), static_cast<operand>(value)));
}

#undef SHEAF_ATOMIC

}  // namespace sheaf::detail::primitives
