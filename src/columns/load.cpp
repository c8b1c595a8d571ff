// Reads a column's rows into a vector. Buffers needn't be aligned, and null rows may hold anything.
#include <array>
#include <cstring>

#include "column_view.hpp"
#include "reject.hpp"

namespace sheaf::detail {
namespace {

struct consecutive {
  std::int64_t operator()(int j) const { return first + j; }
  std::int64_t first;
};

struct scattered {
  std::int64_t operator()(int j) const { return first + picked[j]; }
  std::int64_t first;
  const std::int64_t* picked;
};

template <class T>
T read(const void* base, std::ptrdiff_t bytes) {
  T value;
  std::memcpy(&value, static_cast<const std::byte*>(base) + bytes, sizeof value);
  return value;
}

std::uint8_t bit_at(const void* bits, std::int64_t row) {
  return (read<std::uint8_t>(bits, row >> 3) >> (row & 7)) & 1;
}

void unpack_bits(const void* bits, scattered row, int count, std::uint8_t* out) {
  for (int j = 0; j < count; ++j) out[j] = bit_at(bits, row(j));
}

void unpack_bits(const void* bits, consecutive row, int count, std::uint8_t* out) {
  int j = 0;
  for (; j < count && (row(j) & 7) != 0; ++j) out[j] = bit_at(bits, row(j));
  for (; j + 8 <= count; j += 8) {
    // Each byte keeps its own bit of eight copies, which a carry then moves to its top.
    const std::uint64_t copies = read<std::uint8_t>(bits, row(j) >> 3) * 0x0101010101010101U;
    const std::uint64_t flags =
        (((copies & 0x8040201008040201U) + 0x7F7F7F7F7F7F7F7FU) >> 7) & 0x0101010101010101U;
    std::memcpy(out + j, &flags, sizeof flags);
  }
  for (; j < count; ++j) out[j] = bit_at(bits, row(j));
}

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
[[gnu::always_inline]] inline void cut_text(text_words bytes, std::size_t size, text& to) {
  const auto& [kept, mark] = text_masks[size];
  bytes = (bytes & read<text_words>(&kept, 0)) | read<text_words>(&mark, 0);
  std::memcpy(&to, &bytes, sizeof to);
}

/// Loads strings if they are all short, and returns whether they were. The first and the last
/// offset must lie well within the heap.
template <class Offset>
bool cut_short_texts(const std::byte* offsets, const char* heap, int count, vec& out) {
  using word = std::make_unsigned_t<Offset>;
  bool all_short = false;
  out.compute([=, &all_short, to = out.write<text>()] {
    const auto offset = [offsets](std::ptrdiff_t j) {
      return read<word>(offsets, j * std::ptrdiff_t{sizeof(word)});
    };
    const word first_size = offset(1) - offset(0);
    word any = 0;
    word differs = 0;
    for (int j = 0; j < count; ++j) {
      const word size = offset(j + 1) - offset(j);
      any |= size;
      differs |= size ^ first_size;
    }
    all_short = any <= text::most_inline;
    if (!all_short) return;
    if (differs == 0) {
      const char* at = heap + offset(0);
#pragma GCC unroll 4
      for (int j = 0; j < count; ++j, at += first_size)
        cut_text(read<text_words>(at, 0), first_size, to[j]);
      return;
    }
#pragma GCC unroll 4
    for (int j = 0; j < count; ++j)
      cut_text(read<text_words>(heap + offset(j), 0), offset(j + 1) - offset(j), to[j]);
  });
  return all_short;
}

/// Widens `value(j)` for each row, and sets the bounds.
template <class T, class Value>
[[gnu::always_inline]] inline void copy_whole(Value value, int count, std::int64_t* to, vec& out) {
  T least = std::numeric_limits<T>::max();
  T most = std::numeric_limits<T>::min();
  SHEAF_INDEPENDENT
  for (int j = 0; j < count; ++j) {
    const T x = value(j);
    to[j] = x;  // NOLINT(bugprone-signed-char-misuse)
    least = std::min(least, x);
    most = std::max(most, x);
  }
  out.low = least;  // NOLINT(bugprone-signed-char-misuse)
  out.high = most;  // NOLINT(bugprone-signed-char-misuse)
}

/// Calls `work(stride)`, with a constant if values lie side by side.
template <class T, class Work>
[[gnu::always_inline]] inline void with_stride(std::ptrdiff_t stride, const Work& work) {
  stride == sizeof(T) ? work(std::integral_constant<std::ptrdiff_t, sizeof(T)>{}) : work(stride);
}

}  // namespace

template <class T, class Row>
void column_view::load_numbers(Row row, int count, vec& out) const {
  using held = std::conditional_t<std::integral<T>, std::int64_t, double>;
  constexpr std::ptrdiff_t size = sizeof(T);
  const std::byte* const from = values_;
  if constexpr (std::same_as<Row, consecutive> && std::same_as<T, held>) {
    if (stride_ == size && out.valid == nullptr &&
        reinterpret_cast<std::uintptr_t>(from) % size == 0) {
      out.borrow(from + (row.first * size));
      if constexpr (std::integral<T>) out.measure(count);
      return;
    }
  }
  held* const to = out.write<held>();
  out.compute([&, from, to, row, count, any_stride = stride_] {
    with_stride<T>(any_stride, [&](auto stride) {
      const auto value = [=](int j) { return read<T>(from, row(j) * stride); };
      if constexpr (std::integral<T>) {
        if (const std::uint8_t* const valid = out.valid) {
          copy_whole<T>([=](int j) { return value(j) & -T{valid[j] != 0}; }, count, to, out);
        } else {
          copy_whole<T>(value, count, to, out);
        }
      } else {
        SHEAF_INDEPENDENT
        for (int j = 0; j < count; ++j) to[j] = value(j);
      }
    });
  });
  if constexpr (!std::integral<T>) out.clear_nulls(held_as::real, count);
}

template <class T, class Row>
void column_view::load_broad(Row row, int count, vec& out) const {
  const std::byte* const from = values_;
  std::int64_t* const to = out.write<std::int64_t>();
  std::int64_t beyond = 0;
  out.compute([=, &out, &beyond, any_stride = stride_] {
    with_stride<T>(any_stride, [&](auto stride) {
      std::int64_t any = 0;
      const auto low_word = [&](int j) {
        const std::ptrdiff_t at = row(j) * stride;
        const auto low = read<std::int64_t>(from, at);
        any |= (low >> 63) ^ (sizeof(T) == 16 ? read<std::int64_t>(from, at + 8) : 0);
        return low;
      };
      copy_whole<std::int64_t>(low_word, count, to, out);
      beyond = any;
    });
  });
  if (beyond != 0) {
    wide* const broad = out.write<wide>();
    for (int j = 0; j < count; ++j) broad[j] = read<T>(from, row(j) * stride_);
  }
  out.clear_nulls(held_as::whole, count);
  if (out.is_broad()) {
    out.try_narrowing(count);
  } else if (out.valid != nullptr) {
    out.measure(count);
  }
  // Later steps rely on the room that a decimal's precision leaves.
  if (!out.lies_within(field_->stored, count))
    malformed("a value has more digits than its type allows");
}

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
        cut_short_texts<Offset>(values_ + (row(0) * sizeof(Offset)), heap, count, out)) {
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

template <class Row>
void column_view::load_values(Row row, int count, vec& out) const {
  out.valid = nullptr;
  if (validity_ != nullptr) {
    unpack_bits(validity_, row, count, out.write_validity());
    if (std::memchr(out.valid, 0, count) == nullptr) out.valid = nullptr;
  }
  const auto each = [&]<class T>(T* to, const auto& value) {
    for (int j = 0; j < count; ++j) to[j] = out.is_valid(j) ? value(row(j)) : T{};
  };
  const auto object_at = [this](std::int64_t at) -> const void* {
    return values_ + (at * stride_);
  };
  const data_type& type = field_->stored;
  out.low = 0;
  out.high = 1;

  switch (field_->form) {
    case layout::nothing:
      std::fill_n(out.write<std::int64_t>(), count, 0);
      std::fill_n(out.write_validity(), count, 0);
      return;
    case layout::bits:
      return each(out.write<std::int64_t>(),
                  [this](std::int64_t at) { return bit_at(values_, at); });
    case layout::bool_bytes:
      return each(out.write<std::int64_t>(),
                  [&](std::int64_t at) { return read<char>(object_at(at), 0) != 0 ? 1 : 0; });
    case layout::std_strings:
      return each(out.write<text>(), [&](std::int64_t at) {
        return text::of(*static_cast<const std::string*>(object_at(at)));
      });
    case layout::std_string_views:
      return each(out.write<text>(), [&](std::int64_t at) {
        return text::of(*static_cast<const std::string_view*>(object_at(at)));
      });
    case layout::views:
      return load_views(row, count, out);
    case layout::offsets:
      load_by_offsets<std::int32_t>(row, count, out);
      out.clear_nulls(held_as::text, count);
      return;
    case layout::large_offsets:
      load_by_offsets<std::int64_t>(row, count, out);
      out.clear_nulls(held_as::text, count);
      return;
    case layout::fixed:
      break;
  }
  if (type.is == kind::real) {
    return type.bytes == 4 ? load_numbers<float>(row, count, out)
                           : load_numbers<double>(row, count, out);
  }
  switch (type.least < 0 ? -type.bytes : type.bytes) {
    case -1:
      return load_numbers<std::int8_t>(row, count, out);
    case -2:
      return load_numbers<std::int16_t>(row, count, out);
    case -4:
      return load_numbers<std::int32_t>(row, count, out);
    case -8:
      return load_numbers<std::int64_t>(row, count, out);
    case 1:
      return load_numbers<std::uint8_t>(row, count, out);
    case 2:
      return load_numbers<std::uint16_t>(row, count, out);
    case 4:
      return load_numbers<std::uint32_t>(row, count, out);
    case 8:
      return load_broad<std::uint64_t>(row, count, out);
    default:
      return load_broad<wide>(row, count, out);
  }
}

void column_view::load_stored(const row_set& rows, vec& out) const {
  if (rows.picked == nullptr) {
    load_values(consecutive{offset_ + rows.first}, rows.count, out);
    return;
  }
  load_values(scattered{offset_ + rows.first, rows.picked}, rows.count, out);
}

void column_view::load_through_dictionary(const row_set& rows, vec& out, vec& indices) const {
  load_stored(rows, indices);
  const std::int64_t entries = dictionary_->length_;
  if (indices.is_broad() || indices.low < 0 || indices.high >= entries) {
    for (int j = 0; j < rows.count; ++j) {
      const wide index = indices.whole_at(j);
      if (indices.is_valid(j) && (index < 0 || index >= entries)) {
        malformed(fmt::format("it has index {} into a dictionary of {}", index, entries));
      }
    }
  }
  const held_as held = field_->type().held();
  if (entries > 0) {
    dictionary_->load_stored({0, rows.count, indices.narrow()}, out);
  } else if (held == held_as::text) {
    out.write<text>();
  } else {
    out.write<std::int64_t>();
  }
  if (indices.valid == nullptr) return;
  const std::uint8_t* const of_values = entries > 0 ? out.valid : nullptr;
  std::uint8_t* const both = out.write_validity();
  for (int j = 0; j < rows.count; ++j) {
    both[j] = indices.valid[j] & (of_values != nullptr ? of_values[j] : 1);
  }
  out.clear_nulls(held, rows.count);
}

void column_view::load(const row_set& rows, vec& out, vec& spare) const {
  row_set read_rows = rows.dense > 0 ? row_set{rows.first, rows.dense} : rows;
  per_row<std::int64_t> ordered;
  if (order_ != nullptr) {
    for (int j = 0; j < read_rows.count; ++j)
      ordered[j] = order_[rows.first + (read_rows.picked != nullptr ? rows.picked[j] : j)];
    read_rows = {0, read_rows.count, ordered.data()};
  }
  dictionary_ ? load_through_dictionary(read_rows, out, spare) : load_stored(read_rows, out);
  if (rows.dense > 0) out.fill_holes(field_->type().held(), rows.dense, rows.holes, rows.picked);
}

void column_view::announce(std::int64_t first, read_ahead& to) const {
  if (order_ != nullptr || first < vector_rows || first + vector_rows > length_) return;
  const std::int64_t row = offset_ + first;
  const auto add_values = [&](std::ptrdiff_t stride) {
    to.add(reinterpret_cast<std::uintptr_t>(values_ + (row * stride)), vector_rows * stride);
  };
  const auto add_strings = [&]<class Offset>(Offset) {
    add_values(sizeof(Offset));
    // The next offsets aren't in the cache yet, so the last vector's say how much is to come.
    const std::int64_t begin = read<Offset>(values_, row * std::ptrdiff_t{sizeof(Offset)});
    const std::int64_t before =
        read<Offset>(values_, (row - vector_rows) * std::ptrdiff_t{sizeof(Offset)});
    if (begin > before && before >= 0 && begin - before <= std::int64_t{64} * vector_rows)
      to.add(reinterpret_cast<std::uintptr_t>(heaps_[0]) + begin, begin - before);
  };
  if (field_->form == layout::fixed && stride_ > 0 && stride_ <= 16) add_values(stride_);
  if (field_->form == layout::views) add_values(16);
  if (field_->form == layout::offsets) add_strings(std::int32_t{});
  if (field_->form == layout::large_offsets) add_strings(std::int64_t{});
}

}  // namespace sheaf::detail
