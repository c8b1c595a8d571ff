// The rows that a query check reads: special values first, and then random ones with nulls.
#pragma once

#include <sheaf/columns/source.hpp>

#include <functional>

#include "../values/scalar.hpp"

namespace sheaf::verify {

struct field {
  std::string name;
  scalar type;
  domain values{};
  /// Arrow's, if it isn't that of `type`.
  std::string format{};
  /// Without them, a subnormal becomes a zero.
  bool has_subnormals = true;
};

class query_rows {
 public:
  /// Enough for the cross product of two floats' special values.
  static constexpr std::size_t edge_rows = 5632;

  query_rows(const options& how, std::string_view name);

  /// Two columns that are drawn together, so that they tie and cancel.
  void add(const field& first, const field& second);
  /// A decimal of two words, whose upper one is no further from 0 than `most_high`.
  void add_wide(const std::string& name, int scale, wide most_high);
  /// A column of int64 that follows from the row's number.
  void add(const std::string& name,
           const std::function<std::optional<std::int64_t>(std::int64_t)>& at);
  /// Gives each odd row of a column the value of the row before.
  void repeat(const std::string& name);

  std::size_t size() const { return size_; }
  /// It mustn't outlive these rows.
  source view() const;
  /// Floats are in hexadecimal, and decimals and times are the whole numbers that are stored.
  std::string text(const std::string& name, std::size_t row) const;

 private:
  __extension__ using word = __int128;

  struct stored {
    field of;
    std::vector<word> values;
    std::vector<std::uint8_t> validity;

    bool is_valid(std::size_t row) const { return (validity[row / 8] >> (row % 8) & 1) != 0; }
    void set(std::size_t row, std::optional<word> value);
  };

  std::vector<point> draw(const field& first, const field& second) const;
  /// With `adds_nulls`, an eighth of the random rows are null.
  void store(field of, bool adds_nulls, const std::function<std::optional<word>(std::size_t)>& at);
  std::size_t place_of(const std::string& name) const;

  std::uint64_t seed_;
  std::string name_;
  std::size_t size_;
  std::vector<stored> columns_;
};

}  // namespace sheaf::verify
