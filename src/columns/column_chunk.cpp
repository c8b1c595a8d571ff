#include <sheaf/reduce/scalar.hpp>

#include <cstring>
#include <span>

#include "table_data.hpp"

namespace sheaf::detail {
namespace {

template <class To, class From>
void convert(const From* from, int count, std::uint8_t* to) {
  std::transform(from, from + count, reinterpret_cast<To*>(to),
                 [](From x) { return static_cast<To>(x); });
}

template <class From>
void store_whole(const From* from, int count, int bytes, std::uint8_t* to) {
  switch (bytes) {
    case 1:
      return convert<std::int8_t>(from, count, to);
    case 2:
      return convert<std::int16_t>(from, count, to);
    case 4:
      return convert<std::int32_t>(from, count, to);
    case 8:
      return convert<std::int64_t>(from, count, to);
    default:
      return convert<wide>(from, count, to);
  }
}

}  // namespace

column_chunk::column_chunk(const data_type& type, std::int64_t rows)
    : validity((rows + 7) / 8, 0xFF),
      values(type.held() == held_as::text ? (rows + 1) * 8
                                          : std::max((rows + 7) / 8, rows * type.bytes)) {}

void column_chunk::append(const data_type& type, const vec& from, int count) {
  for (int j = 0; from.valid != nullptr && j < count; ++j) {
    const int null = 1 - from.valid[j];
    validity[(length + j) / 8] ^= null << (j % 8);
    nulls += null;
  }
  std::uint8_t* const to = values.data() + (length * type.bytes);
  if (type.held() == held_as::text) {
    const std::span texts(from.values<text>(), count);
    std::size_t end = heap.size();
    std::size_t added = 0;
    for (const text& one : texts) added += one.view().size();
    heap.resize(end + added + sizeof(text));
    auto* offset = reinterpret_cast<std::int64_t*>(values.data()) + length;
    for (const text& one : texts) {
      const std::string_view bytes = one.view();
      one.is_long() ? std::memcpy(&heap[end], bytes.data(), bytes.size())
                    : std::memcpy(&heap[end], &one, sizeof one);
      *++offset = static_cast<std::int64_t>(end += bytes.size());
    }
    heap.resize(end);
  } else if (type.is == kind::real) {
    // Which NaN an operation gives depends on the processor.
    const auto store = [&]<class T>(T* out) {
      std::transform(from.values<double>(), from.values<double>() + count, out,
                     [](double x) { return canonical(static_cast<T>(x)); });
    };
    type.bytes == 4 ? store(reinterpret_cast<float*>(to)) : store(reinterpret_cast<double*>(to));
  } else if (type.bytes == 0) {
    for (int j = 0; j < count; ++j) values[(length + j) / 8] |= from.narrow()[j] << (j % 8);
  } else if (from.is_broad()) {
    store_whole(from.values<wide>(), count, type.bytes, to);
  } else {
    store_whole(from.narrow(), count, type.bytes, to);
  }
  length += count;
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
  return {heap.data() + offsets[row], heap.data() + offsets[row + 1]};
}

}  // namespace sheaf::detail
