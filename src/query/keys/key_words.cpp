#include "key_words.hpp"

#include "../../arith/arith.hpp"

namespace sheaf::detail {
namespace {

/// Odd, and unrelated to those of other places.
std::uint64_t multiplier(std::uint64_t place) {
  std::uint64_t bits = (place + 1) * 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 31)) * 0xD6E8FEB86659FD93U;
  return (bits ^ (bits >> 29)) | 1;
}

constexpr auto long_mark = static_cast<std::int64_t>(text::long_mark);

}  // namespace

key_words::key_words(std::size_t keys, isa set) {
  words_.reserve(keys * words_per_key);
  while (words_.size() < keys * words_per_key) clear(words_.emplace_back(set));
}

void key_words::encode_texts(std::size_t key, const vec& values, int count, long_texts* numbered) {
  const text* const x = values.values<text>();
  std::int64_t* const first = of(key, major).write<std::int64_t>();
  std::int64_t* const second = of(key, minor).write<std::int64_t>();
  std::uint64_t highest = 0;
  values.compute([=, &highest] {
    std::uint64_t any = 0;
    SHEAF_INDEPENDENT
    for (int j = 0; j < count; ++j) {
      first[j] = static_cast<std::int64_t>(x[j].low);
      second[j] = static_cast<std::int64_t>(x[j].high);
      any |= x[j].high;
    }
    highest = any;
  });
  if (highest < text::long_mark) return;

  per_row<std::uint8_t> flags;
  values.compute([&flags, second, count] {
    SHEAF_INDEPENDENT
    for (int j = 0; j < count; ++j) {
      const auto high = static_cast<std::uint64_t>(second[j]);
      flags[j] = high >= text::long_mark ? 1 : 0;
      second[j] = static_cast<std::int64_t>(std::min(high, text::long_mark));
    }
  });
  per_row<row_number> room;
  const std::span<const row_number> rows = std::memchr(flags.data(), 0, count) == nullptr
                                               ? std::span(all_rows).first(count)
                                               : list_flagged<1>(flags.data(), count, room);
  if (numbered != nullptr) {
    numbered->number(x, rows, first);
    return;
  }
  per_row<std::uint64_t> hashes;
  hash_long_texts(x, rows, hashes.data());
  for (std::size_t k = 0; k < rows.size(); ++k)
    first[rows[k]] = static_cast<std::int64_t>(hashes[k]);
}

void key_words::encode(std::size_t key, held_as held, const vec& values, int count,
                       long_texts* numbered) {
  clear(of(key, null_flag));
  clear(of(key, major));
  if (const std::uint8_t* const valid = values.valid) {
    values.compute([=, to = of(key, null_flag).write<std::int64_t>()] {
      SHEAF_INDEPENDENT
      for (int j = 0; j < count; ++j) to[j] = 1 - valid[j];
    });
  }
  of(key, major).valid = of(key, minor).valid = values.valid;

  if (held == held_as::text) {
    encode_texts(key, values, count, numbered);
  } else if (held == held_as::real) {
    values.compute([count, x = values.values<double>(), to = of(key, minor).write<std::int64_t>()] {
      SHEAF_INDEPENDENT
      for (int j = 0; j < count; ++j) to[j] = sheaf_real_key(x[j]);
    });
  } else if (values.is_broad()) {
    // Both words have a sign, so a value that is narrow in another vector has the same ones.
    std::int64_t* const high = of(key, major).write<std::int64_t>();
    std::int64_t* const low = of(key, minor).write<std::int64_t>();
    for (int j = 0; j < count; ++j) {
      low[j] = static_cast<std::int64_t>(values.values<wide>()[j]);
      high[j] = static_cast<std::int64_t>((values.values<wide>()[j] - low[j]) >> 64);
    }
  } else {
    of(key, minor).borrow(values.narrow());
  }
}

void key_words::decode_texts(std::size_t key, int count, const long_texts& numbered,
                             vec& out) const {
  const std::int64_t* const first = of(key, major).narrow();
  const std::int64_t* const second = of(key, minor).narrow();
  text* const to = out.write<text>();
  out.compute([=] {
    SHEAF_INDEPENDENT
    for (int j = 0; j < count; ++j) {
      to[j].low = first[j];
      to[j].high = second[j];
    }
  });
  for (int j = 0; j < count && numbered.size() > 0; ++j) {
    if (second[j] == long_mark) to[j] = numbered[first[j]];
  }
}

void key_words::decode(std::size_t key, const data_type& type, int count,
                       const long_texts& numbered, vec& out) const {
  const std::int64_t* const low = of(key, minor).narrow();
  out.valid = nullptr;
  if (const std::uint8_t* const valid = of(key, minor).valid)
    std::copy_n(valid, count, out.write_validity());

  if (type.held() == held_as::text) {
    decode_texts(key, count, numbered, out);
  } else if (type.held() == held_as::real) {
    std::transform(low, low + count, out.write<double>(),
                   [](std::int64_t bits) { return std::bit_cast<double>(sheaf_ordered(bits)); });
  } else if (is_zero(of(key, major))) {
    std::copy_n(low, count, out.write<std::int64_t>());
    out.measure(count);
  } else {
    std::transform(low, low + count, of(key, major).narrow(), out.write<wide>(),
                   [](std::int64_t rest, std::int64_t high) { return (wide{high} << 64) + rest; });
    out.try_narrowing(count);
  }
}

void key_words::put_in_order(std::size_t key, int count, const long_texts& numbered,
                             const group_id* ranks) {
  const std::int64_t* const low = of(key, major).narrow();
  const std::int64_t* const high = of(key, minor).narrow();
  std::int64_t* const first = of(key, major).write<std::int64_t>();
  std::int64_t* const second = of(key, minor).write<std::int64_t>();
  std::int64_t* rank = nullptr;
  if (numbered.size() > 0) rank = of(key, tie_break).write<std::int64_t>();
  const auto in_order = [](std::uint64_t bytes) {
    return static_cast<std::int64_t>(__builtin_bswap64(bytes)) ^ INT64_MIN;
  };
  // The first 15 bytes decide, then the length, which is greatest for long texts, and then those.
  for (int j = 0; j < count; ++j) {
    text head{static_cast<std::uint64_t>(low[j]), static_cast<std::uint64_t>(high[j])};
    if (rank != nullptr) rank[j] = head.is_long() ? ranks[head.low] : 0;
    if (head.is_long()) {
      head = text::of(numbered[head.low].view().substr(0, text::most_inline));
      head.high |= text::long_mark;
    }
    first[j] = in_order(head.low);
    second[j] = in_order(head.high);
  }
}

void key_words::hash(int count, std::uint64_t salt, std::uint32_t* hashes) const {
  // A word that is 0 adds nothing, so it doesn't matter whether that was known.
  words_[0].compute([=, this] {
    per_row<std::uint64_t> sums;
    std::fill_n(sums.begin(), count, salt);
    for (std::size_t place = 0; place < size(); ++place) {
      if (is_zero(words_[place])) continue;
      const auto* const x = words_[place].values<std::uint64_t>();
      const std::uint64_t factor = multiplier(place);
      for (int j = 0; j < count; ++j) sums[j] += (x[j] ^ (x[j] >> 32)) * factor;
    }
    for (int j = 0; j < count; ++j)
      hashes[j] = ((sums[j] ^ (sums[j] >> 32)) * 0xD6E8FEB86659FD93U) >> 32;
  });
}

}  // namespace sheaf::detail
