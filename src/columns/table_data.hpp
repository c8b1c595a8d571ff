// A result, in Arrow's layouts.
#pragma once

#include <string>
#include <vector>

#include "vec.hpp"

namespace sheaf::detail {

/// Some rows of one column. Strings have 64-bit offsets, so no length is too much.
class column_chunk {
 public:
  column_chunk(const data_type& type, std::int64_t rows);

  /// All but the last vector must be full.
  void append(const data_type& type, const vec& from, int count);
  std::int64_t bytes() const {
    return std::ssize(validity) + std::ssize(values) + std::ssize(heap);
  }

  bool is_valid(std::int64_t row) const { return ((validity[row / 8] >> (row % 8)) & 1) != 0; }
  wide whole_at(const data_type& type, std::int64_t row) const;
  double real_at(const data_type& type, std::int64_t row) const;
  std::string_view text_at(std::int64_t row) const;

  std::int64_t length = 0;
  std::int64_t nulls = 0;
  std::vector<std::uint8_t> validity;
  std::vector<std::uint8_t> values;
  std::string heap;
};

struct table_data {
  struct chunk {
    std::int64_t rows = 0;
    std::vector<column_chunk> columns;
  };

  std::vector<std::string> names;
  std::vector<data_type> types;
  std::vector<chunk> chunks;
};

/// A whole number as a value of its type, as users write it.
std::string whole_to_string(const data_type& type, wide value);

}  // namespace sheaf::detail
