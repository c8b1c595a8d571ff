// Reads a column's rows into a vector. Buffers needn't be aligned, and null rows may hold anything.
#include <cstring>

#include "column_view.hpp"
#include "reject.hpp"
#include "row_access.hpp"

namespace sheaf::detail {
namespace {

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
  const held_as held = (dictionary_ ? field_->type() : field_->stored).held();
  if (rows.dense > 0) out.fill_holes(held, rows.dense, rows.holes, rows.picked);
}

void column_view::prefetch_rows(const row_set& rows) const {
  std::ptrdiff_t stride = stride_;
  if (field_->form == layout::views) stride = 16;
  if (field_->form == layout::offsets) stride = 4;
  if (field_->form == layout::large_offsets) stride = 8;
  if (order_ != nullptr || stride == 0) return;
  const std::byte* const first = values_ + ((offset_ + rows.first) * stride);
  for (int j = 0; j < rows.count; ++j) __builtin_prefetch(first + (rows.picked[j] * stride), 0, 2);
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
