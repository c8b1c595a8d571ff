// One checked view of a column, whatever produced it.
#pragma once

#include <sheaf/columns/arrow_abi.hpp>
#include <sheaf/columns/source.hpp>

#include <memory>
#include <optional>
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

/// Memory that other libraries have put on a GPU.
class foreign_memory {
 public:
  /// Copies `width` bytes from each address, one piece after another.
  virtual void fetch(std::span<const std::uint64_t> addresses, std::size_t width,
                     std::byte* to) = 0;

 protected:
  ~foreign_memory() = default;
};

/// Where a column's first row is, as addresses of bits.
struct column_place {
  std::uint64_t values;
  std::int64_t stride;
  /// 0 if it has no nulls.
  std::uint64_t validity;
};

class column_view {
 public:
  static constexpr int on_host = -1;

  /// The rows from `skipped` on, of which the array must have `rows`. Its buffers are checked here,
  /// and its offsets and indices as they are read.
  column_view(const field& of, const ArrowArray& array, std::int64_t skipped, std::int64_t rows,
              int gpu = on_host);
  column_view(const field& of, const column& plain);

  /// Throws std::invalid_argument if those rows are malformed. `spare` is for a dictionary's use.
  void load(const row_set& rows, vec& out, vec& spare) const;

  /// Names the memory of a vector of consecutive rows, if there are so many.
  void announce(std::int64_t first, read_ahead& to) const;
  /// Asks for the memory of some picked rows.
  void prefetch_rows(const row_set& rows) const;

  /// A view whose row j is this one's `rows[j]`. They must outlive it.
  column_view through(const std::int64_t* rows) const {
    column_view made = *this;
    made.order_ = rows;
    return made;
  }

  /// Of its dictionary, or 0 without one.
  std::int64_t entries() const { return dictionary_ ? dictionary_->length_ : 0; }
  /// A view of a dictionary column's indices, which it doesn't check.
  column_view indices() const {
    column_view made = *this;
    made.dictionary_ = nullptr;
    return made;
  }

  /// The CUDA device that holds it. Only a column on the host can be loaded.
  int gpu() const { return gpu_; }
  const std::string& name() const { return field_->name; }
  // These are in foreign.cpp.
  /// Nothing for strings, dictionaries and values that aren't aligned.
  std::optional<column_place> place_for_kernels() const;
  /// A copy on the host.
  column_view fetched(foreign_memory& from) const;
  /// The same for some rows of a column that has a place for kernels.
  column_view fetched(foreign_memory& from, std::span<const std::int64_t> rows) const;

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
  const std::int64_t* order_ = nullptr;
  int gpu_ = on_host;
  /// The memory of one that was fetched.
  std::shared_ptr<const void> copies_;
};

}  // namespace sheaf::detail
