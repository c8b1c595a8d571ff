// One checked view of a column, whatever produced it.
#pragma once

#include <sheaf/columns/arrow_abi.hpp>
#include <sheaf/columns/source.hpp>

#include <memory>
#include <span>

#include "read_ahead.hpp"
#include "vec.hpp"

namespace sheaf::detail {

enum class layout : std::uint8_t {
  nothing,
  bits,
  fixed,
  offsets,
  large_offsets,
  views,
  bool_bytes,
  std_strings,
  std_string_views
};

struct field {
  /// Throws std::invalid_argument for a type that can't be read.
  field(std::string column_name, std::string_view format);
  field(std::string column_name, const ArrowSchema& schema);

  std::string name;
  /// Of the values, or of a dictionary's indices.
  data_type stored;
  layout form;
  std::shared_ptr<const field> dictionary;

  const data_type& type() const { return dictionary ? dictionary->stored : stored; }
};

/// Up to a vector of rows: consecutive ones, or those at `first + picked[j]`.
struct row_set {
  std::int64_t first;
  int count;
  const std::int64_t* picked = nullptr;
  /// If not 0, nearly all of so many consecutive rows are picked, and `picked[j]` is j but in
  /// `holes`. To load them all and fill the holes is then quicker than to gather.
  int dense = 0;
  std::span<const row_number> holes{};
};

class column_view {
 public:
  /// The rows from `skipped` on, of which the array must have `rows`. Its buffers are checked here,
  /// and its offsets and indices as they are read.
  column_view(const field& of, const ArrowArray& array, std::int64_t skipped, std::int64_t rows);
  column_view(const field& of, const column& plain);

  /// Throws std::invalid_argument if those rows are malformed. `spare` is for a dictionary's use.
  void load(const row_set& rows, vec& out, vec& spare) const;

  /// Names the memory of a vector of consecutive rows, if there are so many.
  void announce(std::int64_t first, read_ahead& to) const;

 private:
  void attach(const ArrowArray& array, std::int64_t skipped, std::int64_t rows);
  void load_stored(const row_set& rows, vec& out) const;
  void load_through_dictionary(const row_set& rows, vec& out, vec& indices) const;
  template <class Row>
  void load_values(Row row, int count, vec& out) const;
  template <class T, class Row>
  void load_numbers(Row row, int count, vec& out) const;
  template <class T, class Row>
  void load_broad(Row row, int count, vec& out) const;
  template <class Offset, class Row>
  void load_by_offsets(Row row, int count, vec& out) const;
  template <class Row>
  void load_views(Row row, int count, vec& out) const;
  [[noreturn]] void malformed(std::string_view what) const;

  const field* field_;
  std::int64_t offset_ = 0;
  std::int64_t length_ = 0;
  const std::uint8_t* validity_ = nullptr;
  const std::byte* values_ = nullptr;
  std::ptrdiff_t stride_ = 0;
  /// The bytes of strings, and for views a last buffer with the sizes of the others.
  std::span<const void* const> heaps_;
  std::shared_ptr<const column_view> dictionary_;
};

}  // namespace sheaf::detail
