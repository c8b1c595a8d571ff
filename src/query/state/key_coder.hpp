#pragma once

#include "hash_slots.hpp"
#include "text_store.hpp"

namespace sheaf::detail {

/// Turns the values of one key into 64-bit codes, and back. Whole numbers that fit are their own
/// codes. Others are numbered as they are first seen, which makes their codes dense.
class key_coder {
 public:
  key_coder(data_type type, budget& account, isa set);

  /// The result lasts until the next call, and has the same nulls.
  const vec& encode(const vec& values, int count);
  /// Leaves `out.valid` alone.
  void decode(const std::int64_t* codes, int count, vec& out) const;
  /// For each code, the rank of its value. Empty if codes are in order themselves.
  zeroed_array<group_id> ranks(budget& account) const;

  const data_type& type() const { return type_; }
  /// How many values have been numbered.
  std::size_t count() const { return count_; }

 private:
  template <bool Text>
  void number(const text* words, int count, group_id* ids);

  data_type type_;
  hash_slots slots_;
  /// Two words for each distinct value, whatever its type.
  zeroed_array<text> values_;
  std::size_t count_ = 0;
  text_store long_texts_;
  vec codes_;
};

}  // namespace sheaf::detail
