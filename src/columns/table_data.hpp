// A result, in Arrow's layouts.
#pragma once

#include <memory_resource>
#include <span>
#include <string>
#include <vector>

#include "vec.hpp"

namespace sheaf::detail {

/// Some rows of one column. Strings have 64-bit offsets, so no length is too much.
struct column_chunk {
  bool is_valid(std::int64_t row) const {
    return nulls == 0 || ((validity[row / 8] >> (row % 8)) & 1) != 0;
  }
  wide whole_at(const data_type& type, std::int64_t row) const;
  double real_at(const data_type& type, std::int64_t row) const;
  std::string_view text_at(std::int64_t row) const;
  std::size_t bytes() const { return validity.size() + values.size() + heap.size(); }

  std::int64_t length = 0;
  std::int64_t nulls = 0;
  /// Empty without nulls.
  std::span<std::uint8_t> validity;
  std::span<std::uint8_t> values;
  std::span<std::uint8_t> heap;
};

/// Makes one column's chunks, one after another.
class column_writer {
 public:
  column_writer(const data_type& type, std::pmr::memory_resource& memory)
      : type_(type), memory_(memory) {}

  void start(std::int64_t rows);
  /// All but a chunk's last vector must be full.
  void append(const vec& from, int count);
  column_chunk finish();

 private:
  std::span<std::uint8_t> allocate(std::size_t bytes) const;
  void append_nulls(const std::uint8_t* valid, int count);
  void append_texts(std::span<const text> texts);

  const data_type& type_;
  std::pmr::memory_resource& memory_;
  column_chunk made_;
  std::int64_t rows_ = 0;
  /// A chunk's strings, until their size is known.
  std::vector<std::uint8_t> heap_;
  std::size_t heap_end_ = 0;
};

struct table_data {
  struct chunk {
    std::int64_t rows = 0;
    std::vector<column_chunk> columns;
  };

  std::vector<std::string> names;
  std::vector<data_type> types;
  std::vector<chunk> chunks;
  /// What the chunks lie in: one for each thread that made some.
  std::vector<std::unique_ptr<std::pmr::monotonic_buffer_resource>> memory;
};

/// A whole number as a value of its type, as users write it.
std::string whole_to_string(const data_type& type, wide value);

}  // namespace sheaf::detail
