// Reads strings into a vector, and checks their offsets and views.
#include <array>

#include "column_view.hpp"
#include "reject.hpp"
#include "row_access.hpp"

namespace sheaf::detail {
namespace {

using text_words [[gnu::vector_size(16)]] = std::uint64_t;

/// For each length, the bytes of a text that it keeps, and its last byte.
alignas(64) constexpr auto text_masks = [] {
  std::array<std::array<text, 2>, text::most_inline + 1> masks{};
  for (std::uint64_t size = 0; size < masks.size(); ++size) {
    const unsigned_wide kept = (unsigned_wide{1} << (8 * size)) - 1;
    masks[size] = {{{static_cast<std::uint64_t>(kept), static_cast<std::uint64_t>(kept >> 64)},
                    {0, size << 56}}};
  }
  return masks;
}();

/// Keeps up to 8 bytes. Each shift is in two, because one can't be by 64.
[[gnu::always_inline]] inline std::uint64_t low_bytes(std::uint64_t word, std::uint64_t bytes) {
  const std::uint64_t half = 4 * bytes;
  return word ^ (word >> half >> half << half << half);
}

/// Makes a text of the first `size` of 16 bytes.
class text_cutter {
 public:
  [[gnu::always_inline]] explicit text_cutter(std::size_t size)
      : kept_(read<text_words>(text_masks[size].data(), 0)),
        mark_(read<text_words>(&text_masks[size][1], 0)) {}

  [[gnu::always_inline]] void operator()(text_words bytes, text& to) const {
    bytes = (bytes & kept_) | mark_;
    std::memcpy(&to, &bytes, sizeof to);
  }

 private:
  text_words kept_;
  text_words mark_;
};

[[gnu::always_inline]] inline void cut_text(text_words bytes, std::size_t size, text& to) {
  const text_cutter cut(size);
  cut(bytes, to);
}

/// Loads strings if they are all short or all long, and returns whether they were. The first and
/// the last offset must lie well within the heap.
template <class Offset>
bool load_like_texts(const std::byte* offsets, const char* heap, int count, vec& out) {
  using word = std::make_unsigned_t<Offset>;
  bool alike = false;
  out.compute([=, &alike, to = out.write<text>()] {
    const auto offset = [offsets](std::ptrdiff_t j) {
      return read<word>(offsets, j * std::ptrdiff_t{sizeof(word)});
    };
    const word first_size = offset(1) - offset(0);
    word any = 0;
    word differs = 0;
    word least = first_size;
    for (int j = 0; j < count; ++j) {
      const word size = offset(j + 1) - offset(j);
      any |= size;
      least = std::min(least, size);
      differs |= size ^ first_size;
    }
    // Sizes this small can't add up to offsets that wrap around.
    alike = any <= text::most_inline || (least > text::most_inline && any < 1U << 20);
    if (!alike) return;
    if (least > text::most_inline) {
      SHEAF_INDEPENDENT
      for (int j = 0; j < count; ++j) {
        to[j].low = reinterpret_cast<std::uint64_t>(heap) + offset(j);
        to[j].high = (offset(j + 1) - offset(j)) | text::long_mark;
      }
      return;
    }
    if (differs == 0) {
      const char* at = heap + offset(0);
      const text_cutter cut(first_size);
#pragma GCC unroll 4
      for (int j = 0; j < count; ++j, at += first_size) cut(read<text_words>(at, 0), to[j]);
      return;
    }
#pragma GCC unroll 4
    for (int j = 0; j < count; ++j)
      cut_text(read<text_words>(heap + offset(j), 0), offset(j + 1) - offset(j), to[j]);
  });
  return alike;
}

}  // namespace

template <class Offset, class Row>
void column_view::load_by_offsets(Row row, int count, vec& out) const {
  const auto offset = [from = values_](std::int64_t at) -> std::int64_t {
    return read<Offset>(from, at * static_cast<std::ptrdiff_t>(sizeof(Offset)));
  };
  const auto* const heap = static_cast<const char*>(heaps_[0]);
  const std::int64_t heap_end =
      heap != nullptr ? std::max<std::int64_t>(offset(offset_ + length_), 0) : 0;
  // A string that starts before this can be read in one go, with what follows it.
  const std::uint64_t roomy = std::max<std::int64_t>(heap_end - 15, 0);
  text* const to = out.write<text>();
  if constexpr (std::same_as<Row, consecutive>) {
    if (offset(row(0)) >= 0 && static_cast<std::uint64_t>(offset(row(count))) < roomy &&
        load_like_texts<Offset>(values_ + (row(0) * sizeof(Offset)), heap, count, out)) {
      return;
    }
  }
  for (int j = 0; j < count; ++j) {
    const std::int64_t begin = offset(row(j));
    const std::int64_t end = offset(row(j) + 1);
    const std::uint64_t size = static_cast<std::uint64_t>(end) - static_cast<std::uint64_t>(begin);
    if (heap != nullptr && size <= text::most_inline && static_cast<std::uint64_t>(begin) < roomy)
        [[likely]] {
      cut_text(read<text_words>(heap, begin), size, to[j]);
    } else {
      if (begin < 0 || end < begin || end > heap_end) {
        malformed(fmt::format("row {} runs from offset {} to {}, of {}", row(j) - offset_, begin,
                              end, heap_end));
      }
      to[j] = text::of({heap + begin, size});
    }
  }
}

template <class Row>
void column_view::load_views(Row row, int count, vec& out) const {
  text* const to = out.write<text>();
  std::uint64_t longest = 0;
  out.compute([=, &longest, from = values_] {
    std::uint64_t most = 0;
    SHEAF_INDEPENDENT
    for (int j = 0; j < count; ++j) {
      const auto low = read<std::uint64_t>(from, row(j) * 16);
      const auto high = read<std::uint64_t>(from, (row(j) * 16) + 8);
      const std::uint64_t size = low & UINT32_MAX;
      most = std::max(most, size);
      const std::uint64_t in_first = std::min<std::uint64_t>(size, 8);
      to[j].low = low_bytes((low >> 32) | (high << 32), in_first);
      to[j].high = low_bytes(high >> 32, (size - in_first) & 7) | (size << 56);
    }
    longest = most;
  });
  if (longest <= 12) {
    out.clear_nulls(held_as::text, count);
    return;
  }
  for (int j = 0; j < count; ++j) {
    const auto view = out.is_valid(j) ? read<text>(values_, row(j) * 16) : text{};
    const auto size = static_cast<std::uint32_t>(view.low);
    if (size <= 12) {
      cut_text(text_words{(view.low >> 32) | (view.high << 32), view.high >> 32}, size, to[j]);
      continue;
    }
    const auto heap = static_cast<std::uint32_t>(view.high);
    const auto begin = static_cast<std::int64_t>(view.high >> 32);
    if (heap >= heaps_.size() - 1 || heaps_[heap] == nullptr ||
        begin + size > read<std::int64_t>(heaps_.back(), std::ptrdiff_t{8} * heap)) {
      malformed(fmt::format("the view of row {} lies outside its buffers", row(j) - offset_));
    }
    to[j] = text::of({static_cast<const char*>(heaps_[heap]) + begin, size});
  }
}

template void column_view::load_by_offsets<std::int32_t>(consecutive, int, vec&) const;
template void column_view::load_by_offsets<std::int32_t>(scattered, int, vec&) const;
template void column_view::load_by_offsets<std::int64_t>(consecutive, int, vec&) const;
template void column_view::load_by_offsets<std::int64_t>(scattered, int, vec&) const;
template void column_view::load_views(consecutive, int, vec&) const;
template void column_view::load_views(scattered, int, vec&) const;

}  // namespace sheaf::detail
