// Passes a value of any size from one thread of a block to another, word by word.
#pragma once

#include <sheaf/reduce/tree.hpp>
#include <sheaf/simt/thread.hpp>

#include <array>

namespace sheaf::detail {

template <class T>
struct words_of {
  static constexpr int count = static_cast<int>(ceil_div(sizeof(T), sizeof(primitives::word)));

  SHEAF_INLINE explicit words_of(const T& value) { __builtin_memcpy(&words, &value, sizeof(T)); }
  SHEAF_INLINE primitives::word& operator[](int k) { return words.data()[k]; }
  SHEAF_INLINE void copy_to(T& value) const {
    __builtin_memcpy(static_cast<void*>(&value), &words, sizeof(T));
  }

  std::array<primitives::word, count> words{};
};

/// The value of `source_lane`. All lanes of the mask must call it.
template <class T>
SHEAF_INLINE T from_lane(const thread& t, std::uint32_t mask, T value, int source_lane) {
  words_of<T> words(value);
  SHEAF_UNROLL
  for (int k = 0; k < words.count; ++k) {
    words[k] = primitives::shuffle(t.host, mask, words[k], source_lane);
  }
  words.copy_to(value);
  return value;
}

/// The value of thread `source`, in a block of at most `MostThreads`. All of them must call it.
template <int MostThreads, class T>
SHEAF_INLINE T from_thread(const thread& t, T value, int source, source_line at) {
  constexpr int at_once = exchange_bytes / MostThreads / sizeof(primitives::word);
  auto* const shared = reinterpret_cast<primitives::word*>(t.exchange);
  words_of<T> words(value);
  SHEAF_UNROLL
  for (int first = 0; first < words.count; first += at_once) {
    const int taken = lesser(at_once, words.count - first);
    // Neighbouring threads use neighbouring words, which lie in different banks.
    SHEAF_UNROLL
    for (int k = 0; k < taken; ++k) shared[(k * MostThreads) + t.rank] = words[first + k];
    t.barrier(at);
    SHEAF_UNROLL
    for (int k = 0; k < taken; ++k) words[first + k] = shared[(k * MostThreads) + source];
    t.barrier(at);
  }
  words.copy_to(value);
  return value;
}

}  // namespace sheaf::detail
