// Keys of any type, as columns of 64-bit words: two rows have equal keys exactly if they have equal
// words. Everything that finds, spreads or sorts groups knows only words.
#pragma once

#include <vector>

#include "long_texts.hpp"

namespace sheaf::detail {

/// A vector of rows' words. Each key has `words_per_key`, of which the first is 1 for a null. The
/// others are 0 in such a row, and have its validity. Those that a type doesn't need are 0.
class key_words {
 public:
  enum word : std::uint8_t { null_flag, major, minor, tie_break, words_per_key };

  key_words(std::size_t keys, isa set);

  /// A long text becomes its number in `numbered`, or without that its hash. It may borrow.
  void encode(std::size_t key, held_as held, const vec& values, int count, long_texts* numbered);
  void decode(std::size_t key, const data_type& type, int count, const long_texts& numbered,
              vec& out) const;
  /// Makes a text's words order as it does, which those of other types do already. `ranks` has the
  /// place of each long text among all.
  void put_in_order(std::size_t key, int count, const long_texts& numbered, const group_id* ranks);

  /// Tables with different salts are independent.
  void hash(int count, std::uint64_t salt, std::uint32_t* hashes) const;

  std::size_t size() const { return words_.size(); }
  vec& operator[](std::size_t place) { return words_[place]; }
  const vec& operator[](std::size_t place) const { return words_[place]; }
  vec& of(std::size_t key, word which) { return words_[(key * words_per_key) + which]; }
  const vec& of(std::size_t key, word which) const { return words_[(key * words_per_key) + which]; }

  /// Whether a column is known to be 0 in all rows, which spares all work on it.
  static bool is_zero(const vec& column) { return column.narrow() == zero_rows.data(); }
  static void clear(vec& column) { column.borrow(zero_rows.data()); }

 private:
  void encode_texts(std::size_t key, const vec& values, int count, long_texts* numbered);
  void decode_texts(std::size_t key, int count, const long_texts& numbered, vec& out) const;

  std::vector<vec> words_;
};

}  // namespace sheaf::detail
