#include <sheaf/reduce/scalar.hpp>

#include <cstring>
#include <span>

#include "flags.hpp"
#include "table_data.hpp"

namespace sheaf::detail {
namespace {

template <class To, class From>
void convert(const vec& from, int count, void* room) {
  from.compute([count, x = from.values<From>(), to = static_cast<To*>(room)] {
    SHEAF_INDEPENDENT
    for (int j = 0; j < count; ++j) {
      // Which NaN an operation gives depends on the processor.
      if constexpr (std::floating_point<To>) {
        to[j] = canonical(static_cast<To>(x[j]));
      } else {
        to[j] = static_cast<To>(x[j]);
      }
    }
  });
}

template <class From>
void store_whole(const vec& from, int count, int bytes, std::uint8_t* to) {
  switch (bytes) {
    case 1:
      return convert<std::int8_t, From>(from, count, to);
    case 2:
      return convert<std::int16_t, From>(from, count, to);
    case 4:
      return convert<std::int32_t, From>(from, count, to);
    case 8:
      return convert<std::int64_t, From>(from, count, to);
    default:
      return convert<wide, From>(from, count, to);
  }
}

}  // namespace

std::span<std::uint8_t> column_writer::allocate(std::size_t bytes) const {
  // Arrow's consumers take no null for a buffer, even an empty one.
  return {static_cast<std::uint8_t*>(memory_.allocate(std::max<std::size_t>(bytes, 1), 64)), bytes};
}

void column_writer::start(std::int64_t rows) {
  rows_ = rows;
  made_ = {};
  heap_end_ = 0;
  if (type_.held() == held_as::text) {
    made_.values = allocate((rows + 1) * 8);
    std::ranges::fill(made_.values.first(8), 0);
  } else if (type_.bytes == 0) {
    made_.values = allocate((rows + 7) / 8);
    std::ranges::fill(made_.values, 0);
  } else {
    made_.values = allocate(rows * type_.bytes);
  }
}

void column_writer::append_nulls(const std::uint8_t* valid, int count) {
  if (made_.validity.empty()) {
    made_.validity = allocate((rows_ + 7) / 8);
    std::ranges::fill(made_.validity, 0xFF);
  }
  for_each_flagged<0>(valid, count, [this](int j) {
    made_.validity[(made_.length + j) / 8] ^= 1 << (j % 8);
    ++made_.nulls;
  });
}

void column_writer::append_texts(std::span<const text> texts) {
  // A short text is copied with all its 16 bytes.
  std::size_t room = heap_end_ + sizeof(text);
  for (const text& one : texts) room += one.view().size();
  if (room > heap_.size()) heap_.resize(room);
  std::uint8_t* const heap = heap_.data();
  std::size_t end = heap_end_;
  auto* offset = reinterpret_cast<std::int64_t*>(made_.values.data()) + made_.length;
  for (const text& one : texts) {
    const std::string_view bytes = one.view();
    if (one.is_long()) [[unlikely]] {
      std::memcpy(heap + end, bytes.data(), bytes.size());
    } else {
      std::memcpy(heap + end, &one, sizeof one);
    }
    *++offset = static_cast<std::int64_t>(end += bytes.size());
  }
  heap_end_ = end;
}

void column_writer::append(const vec& from, int count) {
  if (from.valid != nullptr) append_nulls(from.valid, count);
  std::uint8_t* const to = made_.values.data() + (made_.length * type_.bytes);
  if (type_.held() == held_as::text) {
    append_texts({from.values<text>(), static_cast<std::size_t>(count)});
  } else if (type_.is == kind::real) {
    type_.bytes == 4 ? convert<float, double>(from, count, to)
                     : convert<double, double>(from, count, to);
  } else if (type_.bytes == 0) {
    for (int j = 0; j < count; ++j)
      made_.values[(made_.length + j) / 8] |= from.narrow()[j] << (j % 8);
  } else if (from.is_broad()) {
    store_whole<wide>(from, count, type_.bytes, to);
  } else {
    store_whole<std::int64_t>(from, count, type_.bytes, to);
  }
  made_.length += count;
}

column_chunk column_writer::finish() {
  if (type_.held() == held_as::text) {
    made_.heap = allocate(heap_end_);
    std::copy_n(heap_.begin(), heap_end_, made_.heap.begin());
  }
  return made_;
}

wide column_chunk::whole_at(const data_type& type, std::int64_t row) const {
  if (type.bytes == 0) return (values[row / 8] >> (row % 8)) & 1;
  wide value = 0;
  std::memcpy(&value, &values[row * type.bytes], type.bytes);
  const int spare = 128 - (8 * type.bytes);
  return type.least < 0 ? (value << spare) >> spare : value;
}

double column_chunk::real_at(const data_type& type, std::int64_t row) const {
  return type.bytes == 4 ? reinterpret_cast<const float*>(values.data())[row]
                         : reinterpret_cast<const double*>(values.data())[row];
}

std::string_view column_chunk::text_at(std::int64_t row) const {
  const auto* const offsets = reinterpret_cast<const std::int64_t*>(values.data());
  const auto* const letters = reinterpret_cast<const char*>(heap.data());
  return {letters + offsets[row], letters + offsets[row + 1]};
}

}  // namespace sheaf::detail
