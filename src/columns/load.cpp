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

/// For each length, the bytes of a text that it keeps, and its last byte.
constexpr auto text_masks = [] {
  std::array<std::array<text, 2>, text::most_inline + 1> masks{};
  for (std::uint64_t size = 0; size < masks.size(); ++size) {
    const unsigned_wide kept = (unsigned_wide{1} << (8 * size)) - 1;
    masks[size] = {{{static_cast<std::uint64_t>(kept), static_cast<std::uint64_t>(kept >> 64)},
                    {0, size << 56}}};
  }
  return masks;
}();

text short_text(text bytes, std::size_t size) {
  const auto& [kept, mark] = text_masks[size];
  return {(bytes.low & kept.low) | mark.low, (bytes.high & kept.high) | mark.high};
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
  out.compute([=, stride = stride_] {
    if (stride == size) {
      SHEAF_INDEPENDENT
      for (int j = 0; j < count; ++j)
        to[j] = read<T>(from, row(j) * size);  // NOLINT(bugprone-signed-char-misuse)
    } else {
      for (int j = 0; j < count; ++j)
        to[j] = read<T>(from, row(j) * stride);  // NOLINT(bugprone-signed-char-misuse)
    }
  });
  out.clear_nulls(field_->stored.held(), count);
  if constexpr (std::integral<T>) out.measure(count);
}

template <class T, class Row>
void column_view::load_broad(Row row, int count, vec& out) const {
  const std::byte* const from = values_;
  std::int64_t* const to = out.write<std::int64_t>();
  std::int64_t beyond = 0;
  const auto copy = [=, &beyond](auto stride) {
    std::int64_t any = 0;
    SHEAF_INDEPENDENT
    for (int j = 0; j < count; ++j) {
      const auto low = read<std::int64_t>(from, row(j) * stride);
      to[j] = low;
      any |= (low >> 63) ^ (sizeof(T) == 16 ? read<std::int64_t>(from, (row(j) * stride) + 8) : 0);
    }
    beyond = any;
  };
  out.compute([&] {
    stride_ == sizeof(T) ? copy(std::integral_constant<std::ptrdiff_t, sizeof(T)>{})
                         : copy(stride_);
  });
  if (beyond != 0) {
    wide* const broad = out.write<wide>();
    for (int j = 0; j < count; ++j) broad[j] = read<T>(from, row(j) * stride_);
  }
  out.clear_nulls(held_as::whole, count);
  out.is_broad() ? out.try_narrowing(count) : out.measure(count);
  // Later steps rely on the room that a decimal's precision leaves.
  const data_type& type = field_->stored;
  const auto outside = [&](wide x) { return x < type.least || x > type.most; };
  if (out.is_broad() ? std::any_of(out.values<wide>(), out.values<wide>() + count, outside)
                     : outside(out.low) || outside(out.high)) {
    malformed("a value has more digits than its type allows");
  }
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
  for (int j = 0; j < count; ++j) {
    const std::int64_t begin = offset(row(j));
    const std::int64_t end = offset(row(j) + 1);
    const std::uint64_t size = static_cast<std::uint64_t>(end) - static_cast<std::uint64_t>(begin);
    if (heap != nullptr && size <= text::most_inline && static_cast<std::uint64_t>(begin) < roomy)
        [[likely]] {
      to[j] = short_text(read<text>(heap, begin), size);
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
  for (int j = 0; j < count; ++j) {
    const auto view = out.is_valid(j) ? read<text>(values_, row(j) * 16) : text{};
    const auto size = static_cast<std::uint32_t>(view.low);
    if (size <= 12) {
      to[j] = short_text({(view.low >> 32) | (view.high << 32), view.high >> 32}, size);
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
  dictionary_ ? load_through_dictionary(rows, out, spare) : load_stored(rows, out);
}

}  // namespace sheaf::detail
