// Brings items to a fold in the way that suits where their data lies.
#pragma once

#include <sheaf/cpu/items.hpp>
#include <sheaf/reduce/scratch.hpp>

#include <cstdint>

namespace sheaf::detail {

/// How to read items. Intel's cores read main memory 1.4 times as fast from several pages at once.
/// AMD's are then half as fast, and at their best on one stream that is asked for ahead of time.
enum class reading : std::uint8_t { cached, one_stream, many_streams };

/// The way that suits this processor's main memory.
reading far_reading();

inline constexpr int page_bytes = 4096;
inline constexpr int streams = 8;

/// From 32 MiB on, items are unlikely to be in any cache. A body reads 4 bytes or more per item.
constexpr bool beyond_cache(std::int64_t items, std::size_t bytes_each) {
  return items >=
         (std::int64_t{32} << 20) / static_cast<std::int64_t>(greater<std::size_t>(4, bytes_each));
}

template <class Item>
reading reading_for(std::int64_t items) {
  return beyond_cache(items, sizeof(Item)) ? far_reading() : reading::cached;
}

SHEAF_INLINE void prefetch(std::uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the array, where no pointer may.
  __builtin_prefetch(reinterpret_cast<const void*>(address));
}

/// While `bytes` at `now` are read, asks for as much a page further on.
SHEAF_INLINE void prefetch_next_page(const void* now, std::size_t bytes) {
  const auto next = reinterpret_cast<std::uintptr_t>(now) + page_bytes;
  for (std::size_t at = 0; at < bytes; at += cache_line) prefetch(next + at);
}

/// While `bytes` at `now` are read, asks for as much of the next window, across all its pages.
SHEAF_INLINE void prefetch_next_window(const void* now, std::size_t bytes) {
  constexpr std::uintptr_t window = std::uintptr_t{streams} * page_bytes;
  constexpr std::uintptr_t sweep = streams * cache_line;
  const auto begin = reinterpret_cast<std::uintptr_t>(now);
  for (std::uintptr_t at = (begin + sweep - 1) & -sweep; at < begin + bytes; at += sweep) {
    const std::uintptr_t first = (at & -window) + window + ((at % window) / streams);
    for (std::uintptr_t page = 0; page < streams; ++page) prefetch(first + (page * page_bytes));
  }
}

SHEAF_INLINE void prefetch_ahead(reading way, const void* now, std::size_t bytes) {
  if (way == reading::one_stream) prefetch_next_page(now, bytes);
  if (way == reading::many_streams) prefetch_next_window(now, bytes);
}

/// The items that are read between two rounds of prefetches.
template <class Fold, class T>
constexpr int slice_for() {
  const auto usual = static_cast<int>(floor_pow2(greater<std::int64_t>(1, 1024 / sizeof(T))));
  if constexpr (requires { Fold::least_slice; }) return greater(usual, Fold::least_slice);
  return usual;
}

/// Stored items get a kernel of their own, which holds no user's body.
template <class Fold, class T>
[[gnu::noinline]] void feed(Fold& fold, const stored_items<T>& items, int count,
                            reading way = reading::cached) {
  using R = typename Fold::reducer_type;
  dispatch<reducer_code<R>>(fold.context().set, [&]() SHEAF_ALWAYS_INLINE {
    constexpr int slice = slice_for<Fold, T>();
    const int total = count;
    // Where order is free, the bulk can start on a cache line.
    int taken = order_independent<R> && total >= 4 * slice ? items.to_alignment() : 0;
    for (int done = 0; done < total; done += std::exchange(taken, 0)) {
      if (taken == 0) taken = way == reading::cached ? total - done : lesser(slice, total - done);
      prefetch_ahead(way, items.data + done, static_cast<std::size_t>(taken) * sizeof(T));
      fold.consume(items.after(done), taken);
    }
  });
}

template <int Places, int Stride, int Piece, class Items, class Item>
SHEAF_INLINE void take_in_turn(Items items, Item* __restrict out) {
  for (int turn = 0; turn < Places * (Stride / Piece); ++turn) {
    const int first = ((turn % Places) * Stride) + ((turn / Places) * Piece);
    const Items from = items.after(first);
    Item* to = out + first;
    SHEAF_INDEPENDENT
#pragma GCC unroll 1  // Unrolled first, it would lose its independence and stay scalar.
    for (int j = 0; j < Piece; ++j) to[j] = from[j];
  }
}

/// A body's addresses are unknown, but its items can be taken from several places in turn.
template <class Fold, class Items>
SHEAF_INLINE void feed(Fold& fold, const Items& from, int count, reading way) {
  using item = raw_item_t<Items>;
  int done = 0;
  if constexpr (Items::unit && std::is_arithmetic_v<item> && !large<typename Fold::reducer_type>) {
    constexpr int stride = page_bytes / greater<int>(4, sizeof(item));
    constexpr int places = sizeof(item) > 4 ? 4 : streams;
    constexpr int piece = sizeof(item) > 4 ? 16 : 32;
    if (way == reading::many_streams && count >= places * stride) {
      const scratch<item> buffer(places * stride);
      item* out = buffer.data();
      for (; count - done >= places * stride; done += places * stride) {
        const Items items = from.after(done);
        take_in_turn<places, stride, piece>(items, out);
        feed(fold, stored_items<item>{out, items.label()}, places * stride);
      }
    }
  }
  fold.consume(from.after(done), count - done);
}

}  // namespace sheaf::detail
