// A few rows of one column, in the form that every operator takes.
#pragma once

#include <sheaf/cpu/dispatch.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "data_type.hpp"
#include "text.hpp"
#include "vector_block.hpp"

namespace sheaf::detail {

/// Runs a loop with the best vector instructions.
template <class Loop>
void vectorised(isa set, const Loop& loop) {
  dispatch<code::vetted>(set, [&loop]() SHEAF_ALWAYS_INLINE {
    const Loop local = loop;  // What a copy has captured can't alias what it writes.
    local();
  });
}

/// All exact types are whole numbers. They are `narrow` while the rows at hand fit 64 bits,
/// whatever the type, and only else `broad`. A null row holds 0, or the empty text.
class vec {
 public:
  explicit vec(isa instructions) : set(instructions) {}

  template <class Loop>
  void compute(const Loop& loop) const {
    vectorised(set, loop);
  }

  template <class T>
  const T* values() const {
    return static_cast<const T*>(data_);
  }
  const std::int64_t* narrow() const { return values<std::int64_t>(); }
  bool is_broad() const { return broad_; }
  wide whole_at(int row) const { return broad_ ? values<wide>()[row] : narrow()[row]; }
  bool is_valid(int row) const { return valid == nullptr || valid[row] != 0; }

  /// Room for new values. For narrow ones, the bounds must be set too.
  template <class T>
  T* write() {
    data_ = room(sizeof(T) == 8 ? small_ : large_, sizeof(T));
    broad_ = std::same_as<T, wide>;
    return static_cast<T*>(const_cast<void*>(data_));
  }
  std::uint8_t* write_validity() {
    auto* const flags = static_cast<std::uint8_t*>(room(flags_, 1));
    valid = flags;
    return flags;
  }
  /// Refers to 8-byte values that lie elsewhere.
  void borrow(const void* values) {
    data_ = values;
    broad_ = false;
  }
  void borrow(const vec& other) {
    data_ = other.data_;
    broad_ = other.broad_;
    valid = other.valid;
    low = other.low;
    high = other.high;
  }

  /// Copies some rows of another vector behind its own first `kept`, which must have come so too.
  void append(held_as held, int kept, const vec& from, std::span<const row_number> rows);
  /// Overwrites each row in `holes` with the row that `picked` names for it, which lies past them
  /// all. `count` is the rows that there are before.
  void fill_holes(held_as held, int count, std::span<const row_number> holes,
                  const std::int64_t* picked);

  /// Whether all whole numbers fit a type. The bounds of narrow ones must be tight.
  bool lies_within(const data_type& type, int count) const;
  /// Sets the bounds from the narrow values.
  void measure(int count);
  /// Makes broad values narrow if they all fit.
  void try_narrowing(int count);
  /// Restores the 0 of null rows, after a loop that wrote all rows of its own room.
  void clear_nulls(held_as held, int count);

  isa set;
  /// 1 or 0 for each row, or null if all are valid.
  const std::uint8_t* valid = nullptr;
  /// No narrow value lies outside these.
  std::int64_t low = 0;
  std::int64_t high = 0;

 private:
  static void* room(vector_block& kept, std::size_t element_bytes) {
    if (kept.get() == nullptr) kept = vector_block(element_bytes);
    return kept.get();
  }

  const void* data_ = nullptr;
  bool broad_ = false;
  vector_block small_;
  vector_block large_;
  vector_block flags_;
};

}  // namespace sheaf::detail
