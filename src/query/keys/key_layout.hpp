// Packs the bits of key words that vary, and only those, into as few words as they need. Small
// numbers, dates and short codes then index a table directly, and many keys compare as one.
#pragma once

#include "key_words.hpp"

namespace sheaf::detail {

/// What the rows that aren't null hold in one word.
struct word_survey {
  void add(const vec& column, int count);
  void add(const word_survey& other);

  std::int64_t low = INT64_MAX;
  std::int64_t high = INT64_MIN;
  /// The bits that some row has set, and those that some row has clear.
  std::uint64_t ones = 0;
  std::uint64_t zeros = 0;
};

struct key_survey {
  explicit key_survey(std::size_t count) : words(count) {}
  void add(const key_words& rows, int count);
  void add(const key_survey& other);

  std::vector<word_survey> words;
};

/// A word fits if `word - base` has no bit outside `mask`, and the bits inside are what is kept.
/// Packed keys order as their words do, if the layout was made with no room to spare.
class key_layout {
 public:
  /// Only zeros fit it.
  explicit key_layout(std::size_t words) : windows_(words) {}
  explicit key_layout(const key_survey& seen);

  /// Makes room for `rows`, and some to spare. `seen` covers them and all earlier ones. `generous`
  /// leaves so much that the words that didn't fit always will.
  key_layout widened(const key_survey& seen, const key_words& rows, int count, bool generous) const;

  int bits() const { return bits_; }
  /// The words of a packed key. The first is the most significant, and alone it is less than
  /// 2^bits.
  std::size_t width() const { return bits_ > 64 ? (bits_ + 63) / 64 : 1; }

  /// Writes `width()` columns of a vector's length. False if some row doesn't fit.
  bool pack(const key_words& rows, int count, std::uint64_t* packed) const;
  /// Brings back the words of one key.
  void unpack(const std::uint64_t* packed, int count, std::size_t key, key_words& rows) const;

 private:
  /// Neighbouring bits that go to one packed word.
  struct piece {
    int from;
    std::uint64_t mask;
    std::size_t column;
    int to;
  };
  struct window {
    std::uint64_t base = 0;
    std::uint64_t mask = 0;
    std::size_t first_piece = 0;
    std::size_t pieces = 0;
  };

  static window tightest(const word_survey& seen, std::uint64_t spare, int share_below);
  void cut_into_pieces();
  std::span<const piece> pieces_of(const window& one) const {
    return std::span(pieces_).subspan(one.first_piece, one.pieces);
  }

  std::vector<window> windows_;
  std::vector<piece> pieces_;
  int bits_ = 0;
};

}  // namespace sheaf::detail
