#include "key_coder.hpp"

#include <sheaf/reduce/scalar.hpp>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <boost/sort/pdqsort/pdqsort.hpp>

namespace sheaf::detail {
namespace {

/// Numbers that order as the values do.
unsigned_wide sort_key(held_as held, const text& words) {
  if (held == held_as::whole)
    return std::bit_cast<unsigned_wide>(words) ^ (unsigned_wide{1} << 127);
  if (held == held_as::real) return words.low ^ (-(words.low >> 63) | (std::uint64_t{1} << 63));
  // The first 15 bytes, after which only long texts and trailing zeros can differ.
  const text head = words.is_long() ? text::of(words.view().substr(0, text::most_inline)) : words;
  return (unsigned_wide{__builtin_bswap64(head.low)} << 64) | __builtin_bswap64(head.high);
}

}  // namespace

key_coder::key_coder(data_type type, budget& account, isa set)
    : type_(std::move(type)),
      slots_(account),
      values_(account),
      long_texts_(account),
      codes_(set) {}

template <bool Text>
void key_coder::number(const text* words, int count, group_id* ids) {
  per_row<std::uint32_t> hashes;
  std::uint64_t highest = 0;
  codes_.compute([&, words, count] {
    std::uint64_t any = 0;
    for (int j = 0; j < count; ++j) {
      hashes[j] = finish_hash(mix(0, words[j].low) ^ words[j].high ^ (words[j].high >> 32));
      any |= words[j].high;
    }
    highest = any;
  });
  for (int j = 0; Text && highest >= text::long_mark && j < count; ++j) {
    const std::string_view bytes = words[j].view();
    if (words[j].is_long()) hashes[j] = XXH3_64bits(bytes.data(), bytes.size());
  }

  struct keys {
    bool equals(int row, group_id id) const {
      return Text ? known[id] == rows[row] : known[id].same_words(rows[row]);
    }
    bool has_same_words(int row, group_id id) const { return known[id].same_words(rows[row]); }
    void prefetch(group_id id) const { __builtin_prefetch(known + id); }
    group_id add(int row) const {
      known[self->count_] = Text ? self->long_texts_.keep(rows[row]) : rows[row];
      return self->count_++;
    }
    key_coder* self;
    text* known;
    const text* rows;
  };
  slots_.find_or_add(hashes.data(), count, ids, keys{this, values_.cover(count_ + count), words});
}

const vec& key_coder::encode(const vec& values, int count) {
  if (type_.is_narrow()) {
    codes_.borrow(values);
    return codes_;
  }
  per_row<group_id> ids;
  if (type_.held() == held_as::text) {
    number<true>(values.values<text>(), count, ids.data());
  } else {
    per_row<text> words;
    for (int j = 0; j < count; ++j) {
      // Both zeros are one key, and so are all NaNs.
      words[j] =
          type_.is == kind::real
              ? text{std::bit_cast<std::uint64_t>(canonical(values.values<double>()[j] + 0.0)), 0}
              : std::bit_cast<text>(values.whole_at(j));
    }
    number<false>(words.data(), count, ids.data());
  }
  codes_.compute(
      [&ids, count, to = codes_.write<std::int64_t>()] { std::copy_n(ids.data(), count, to); });
  codes_.valid = values.valid;
  codes_.low = 0;
  codes_.high = static_cast<std::int64_t>(count_) - 1;
  codes_.clear_nulls(held_as::whole, count);
  return codes_;
}

void key_coder::decode(const std::int64_t* codes, int count, vec& out) const {
  const auto each = [&]<class T>(T* to, const auto& convert) {
    for (int j = 0; j < count; ++j) to[j] = convert(values_[codes[j]]);
    out.clear_nulls(type_.held(), count);
  };
  if (type_.is_narrow()) {
    std::copy_n(codes, count, out.write<std::int64_t>());
    out.measure(count);
  } else if (type_.held() == held_as::text) {
    each(out.write<text>(), std::identity{});
  } else if (type_.held() == held_as::real) {
    each(out.write<double>(), [](const text& words) { return std::bit_cast<double>(words.low); });
  } else {
    each(out.write<wide>(), [](const text& words) { return std::bit_cast<wide>(words); });
  }
}

zeroed_array<group_id> key_coder::ranks(budget& account) const {
  struct entry {
    unsigned_wide key;
    group_id code;
  };
  const zeroed_array<entry> sorted(account, count_);
  for (group_id code = 0; code < count_; ++code)
    sorted[code] = {sort_key(type_.held(), values_[code]), code};
  boost::sort::pdqsort(
      sorted.data(), sorted.data() + count_, [this](const entry& a, const entry& b) {
        return a.key != b.key ? a.key < b.key
                              : a.code != b.code && values_[a.code] < values_[b.code];
      });
  zeroed_array<group_id> rank(account, count_);
  for (group_id k = 0; k < count_; ++k) rank[sorted[k].code] = k;
  return rank;
}

}  // namespace sheaf::detail
