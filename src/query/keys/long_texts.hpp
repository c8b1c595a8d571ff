#pragma once

#include <vector>

#include "hash_slots.hpp"

namespace sheaf::detail {

std::uint64_t hash_of_long(const text& value);
/// Writes that of `values[rows[k]]` to `hashes[k]`.
void hash_long_texts(const text* values, std::span<const row_number> rows, std::uint64_t* hashes);

/// Numbers the distinct long texts of a key, and keeps their bytes, which a batch only lends.
class long_texts {
 public:
  explicit long_texts(const table_context& context) : slots_(context), known_(context.account) {}

  /// For each of `rows`, writes the number of its text to `numbers[row]`.
  void number(const text* values, std::span<const row_number> rows, std::int64_t* numbers);

  std::size_t size() const { return slots_.size(); }
  const text& operator[](std::size_t number) const { return known_[number]; }

 private:
  text keep(std::string_view lent);

  hash_slots slots_;
  zeroed_array<text> known_;
  std::vector<zeroed_array<char>> blocks_;
  std::size_t bytes_ = 0;
  /// Of the last block.
  std::size_t used_ = 0;
};

}  // namespace sheaf::detail
