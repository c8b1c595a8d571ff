// What a thread can do by itself and with its block, on the host. cuda/primitives.hpp has the same
// names.
#pragma once

#include <sheaf/simt/host/kernel.hpp>

#include <cstdint>

#define SHEAF_UNROLL
#define SHEAF_NO_UNROLL

namespace sheaf::detail::primitives {

using word = std::uint64_t;

inline bool barrier_any(host_kernel* host, bool vote, std::uint32_t line) {
  return host->meet({meeting_kind::barrier, line, vote ? 1U : 0U}) != 0;
}
inline void barrier(host_kernel* host, std::uint32_t line) { barrier_any(host, false, line); }
inline void warp_barrier(host_kernel* host, std::uint32_t mask) {
  host->meet({meeting_kind::warp_barrier, mask});
}
inline word shuffle(host_kernel* host, std::uint32_t mask, word own, int source_lane) {
  return host->meet({meeting_kind::shuffle, mask, own, source_lane});
}

SHEAF_ALWAYS_INLINE inline void check_index(host_kernel* host, const char* what, std::int64_t index,
                                            std::int64_t count) {
  if (static_cast<std::uint64_t>(index) >= static_cast<std::uint64_t>(count)) {
    host->report_index(what, index, count);
  }
}

/// A simulated thread may be waiting for another one to write.
inline void interleave() {
  if (running_grid != nullptr && running_grid->simulated) running_grid->interleave();
}

template <bool Ordered, class T>
T load(T* at) {
  interleave();
  T seen;
  __atomic_load(at, &seen, Ordered ? __ATOMIC_ACQUIRE : __ATOMIC_RELAXED);
  return seen;
}

template <bool Ordered, class T>
void store(T* at, T value) {
  interleave();
  __atomic_store(at, &value, Ordered ? __ATOMIC_RELEASE : __ATOMIC_RELAXED);
}

template <bool Ordered, class T>
T exchange(T* at, T value) {
  interleave();
  T seen;
  __atomic_exchange(at, &value, &seen, Ordered ? __ATOMIC_ACQ_REL : __ATOMIC_RELAXED);
  return seen;
}

/// Returns what it found.
template <bool Ordered, class T>
T compare_and_swap(T* at, T expected, T value) {
  interleave();
  __atomic_compare_exchange(at, &expected, &value, false,
                            Ordered ? __ATOMIC_ACQ_REL : __ATOMIC_RELAXED,
                            Ordered ? __ATOMIC_ACQUIRE : __ATOMIC_RELAXED);
  return expected;
}

template <class T>
inline constexpr bool adds_natively = std::is_integral_v<T>;

template <bool Ordered, class T>
T fetch_add(T* at, T value) {
  interleave();
  return __atomic_fetch_add(at, value, Ordered ? __ATOMIC_ACQ_REL : __ATOMIC_RELAXED);
}

}  // namespace sheaf::detail::primitives
