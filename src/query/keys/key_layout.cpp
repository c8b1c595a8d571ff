#include "key_layout.hpp"

namespace sheaf::detail {
namespace {

constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;
/// Each run of bits costs a pass over the rows.
constexpr int most_runs = 8;

std::uint64_t low_bits(int count) { return count < 64 ? (std::uint64_t{1} << count) - 1 : ~0UL; }
int runs_of(std::uint64_t mask) { return std::popcount(mask & ~(mask << 1)); }

/// Calls `work(valid)` with a function from a row to all ones, or to zeros for a null.
template <class Work>
[[gnu::always_inline]] inline void with_validity(const vec& column, const Work& work) {
  if (const std::uint8_t* const valid = column.valid) {
    work([valid](int j) { return -std::uint64_t{valid[j]}; });
  } else {
    work([](int) { return ~std::uint64_t{}; });
  }
}

/// The bits that some row's distance from `base` has.
[[gnu::always_inline]] inline std::uint64_t distances(const vec& column, std::uint64_t base,
                                                      int count) {
  const auto* const x = column.values<std::uint64_t>();
  std::uint64_t any = 0;
  with_validity(column, [&](auto valid) {
#pragma GCC unroll 4
    for (int j = 0; j < count; ++j) any |= (x[j] - base) & valid(j);
  });
  return any;
}

}  // namespace

void word_survey::add(const word_survey& other) {
  *this = {std::min(low, other.low), std::max(high, other.high), ones | other.ones,
           zeros | other.zeros};
}

void word_survey::add(const vec& column, int count) {
  if (key_words::is_zero(column) && column.valid == nullptr) {
    add({0, 0, 0, ~std::uint64_t{}});
    return;
  }
  column.compute([&, count, x = column.values<std::uint64_t>()] {
    with_validity(column, [&](auto valid) {
      auto [least, most, set, clear] = *this;
      for (int j = 0; j < count; ++j) {
        const std::uint64_t value = x[j] & valid(j);
        least = std::min(least, static_cast<std::int64_t>(value | (~valid(j) & ~sign_bit)));
        most = std::max(most, static_cast<std::int64_t>(value | (~valid(j) & sign_bit)));
        set |= value;
        clear |= ~x[j] & valid(j);
      }
      *this = {least, most, set, clear};
    });
  });
}

void key_survey::add(const key_words& rows, int count) {
  for (std::size_t place = 0; place < words.size(); ++place) words[place].add(rows[place], count);
}

void key_survey::add(const key_survey& other) {
  for (std::size_t place = 0; place < words.size(); ++place) words[place].add(other.words[place]);
}

/// The better of two: the bits that vary, as for text, or the distance from the least, as for
/// numbers. The latter has room for `spare` more, and puts `share_below` halves of it below.
key_layout::window key_layout::tightest(const word_survey& seen, std::uint64_t spare,
                                        int share_below) {
  if (seen.low > seen.high) return {};
  const std::uint64_t varying = seen.ones & seen.zeros;
  if (varying == 0) return {seen.ones, 0};
  const auto low = static_cast<std::uint64_t>(seen.low);
  const std::uint64_t span = static_cast<std::uint64_t>(seen.high) - low;
  const auto digits = static_cast<int>(std::bit_width(span + std::min(spare, ~span)));
  const std::uint64_t mask = low_bits(digits) & ~low_bits(std::countr_zero(varying));

  const int saved = std::popcount(mask) - std::popcount(varying);
  if (saved >= 0 && runs_of(varying) <= (saved > 0 ? most_runs : 1)) {
    // Taking the sign bit away flips it, and so puts negative words first.
    return {(seen.ones & ~varying) | (varying & sign_bit), varying};
  }
  return {low - (((mask - span) / 2 * share_below) & mask), mask};
}

key_layout::key_layout(const key_survey& seen) {
  windows_.reserve(seen.words.size());
  for (const word_survey& word : seen.words) windows_.push_back(tightest(word, 0, 0));
  cut_into_pieces();
}

key_layout key_layout::widened(const key_survey& seen, const key_words& rows, int count,
                               bool generous) const {
  key_layout wider = *this;
  for (std::size_t place = 0; place < windows_.size(); ++place) {
    window& one = wider.windows_[place];
    if (one.base == 0 && key_words::is_zero(rows[place])) continue;
    std::uint64_t any = 0;
    rows[place].compute([&, count] { any = distances(rows[place], one.base, count); });
    if ((any & ~one.mask) == 0) continue;

    // Room on the side that grew makes the rebuilds of sorted keys geometric.
    const word_survey& word = seen.words[place];
    const auto fits = [&](std::int64_t end) { return ((end - one.base) & ~one.mask) == 0 ? 1 : 0; };
    const std::uint64_t span = static_cast<std::uint64_t>(word.high) - word.low;
    if (one.mask == 0) {
      one = tightest(word, 0, 1);
    } else {
      one = generous ? window{0, low_bits(64)}
                     : tightest(word, span / 4, 1 + fits(word.high) - fits(word.low));
    }
  }
  wider.cut_into_pieces();
  return wider;
}

void key_layout::cut_into_pieces() {
  pieces_.clear();
  bits_ = 0;
  for (const window& one : windows_) bits_ += std::popcount(one.mask);
  std::size_t column = 0;
  int room = std::min(bits_, 64);
  for (window& one : windows_) {
    one.first_piece = pieces_.size();
    for (std::uint64_t left = one.mask; left != 0;) {
      if (room == 0) {
        ++column;
        room = 64;
      }
      const int end = static_cast<int>(std::bit_width(left));
      const int length = std::min(room, std::countl_one(left << (64 - end)));
      room -= length;
      pieces_.push_back({end - length, low_bits(length), column, room});
      left &= low_bits(end - length);
    }
    one.pieces = pieces_.size() - one.first_piece;
  }
}

bool key_layout::pack(const key_words& rows, int count, std::uint64_t* packed) const {
  std::uint64_t outside = 0;
  rows[0].compute([&, count, packed]() SHEAF_ALWAYS_INLINE {
    for (std::size_t k = 0; k < width(); ++k) std::fill_n(packed + (k * vector_rows), count, 0);
    for (std::size_t place = 0; place < windows_.size(); ++place) {
      const std::uint64_t base = windows_[place].base;
      if (base == 0 && key_words::is_zero(rows[place])) continue;
      const auto* const x = rows[place].values<std::uint64_t>();
      std::uint64_t any = windows_[place].pieces == 0 ? distances(rows[place], base, count) : 0;
      with_validity(rows[place], [&](auto valid) {
        for (const piece part : pieces_of(windows_[place])) {
          std::uint64_t* const to = packed + (part.column * vector_rows);
          SHEAF_INDEPENDENT
#pragma GCC unroll 4
          for (int j = 0; j < count; ++j) {
            const std::uint64_t distance = (x[j] - base) & valid(j);
            any |= distance;
            to[j] |= ((distance >> part.from) & part.mask) << part.to;
          }
        }
      });
      outside |= any & ~windows_[place].mask;
    }
  });
  return outside == 0;
}

void key_layout::unpack(const std::uint64_t* packed, int count, std::size_t key,
                        key_words& rows) const {
  const std::uint8_t* valid = nullptr;
  for (std::size_t k = 0; k < key_words::words_per_key; ++k) {
    const window& one = windows_[(key * key_words::words_per_key) + k];
    vec& column = rows[(key * key_words::words_per_key) + k];
    key_words::clear(column);
    column.valid = valid;
    if (one.base == 0 && one.mask == 0) continue;
    std::uint64_t* const to = column.write<std::uint64_t>();
    column.compute([&, count, to] {
      std::fill_n(to, count, one.base);
      for (const piece part : pieces_of(one)) {
        const std::uint64_t* const from = packed + (part.column * vector_rows);
        SHEAF_INDEPENDENT
        for (int j = 0; j < count; ++j) to[j] += ((from[j] >> part.to) & part.mask) << part.from;
      }
    });
    column.clear_nulls(held_as::whole, count);
    if (k != key_words::null_flag) continue;
    std::uint8_t* const flags = column.write_validity();
    column.compute([=] {
      SHEAF_INDEPENDENT
      for (int j = 0; j < count; ++j) flags[j] = 1 - to[j];
    });
    valid = std::exchange(column.valid, nullptr);
  }
}

}  // namespace sheaf::detail
