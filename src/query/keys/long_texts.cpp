#include "long_texts.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "../../columns/row_access.hpp"

namespace sheaf::detail {
namespace {

[[gnu::always_inline]] inline std::string_view bytes_of_long(const text& value) {
  if (!value.is_long()) __builtin_unreachable();
  return value.view();
}

/// Calls `work(k)` for each k, and asks for the bytes of the long `text_at(k)` a little before.
template <class Text, class Work>
[[gnu::always_inline]] inline void with_bytes(int count, const Text& text_at, const Work& work) {
  constexpr int distance = 16;
  constexpr std::size_t most_bytes = 8 * cache_line;
  for (int k = -distance; k < count; ++k) {
    if (k + distance < count) {
      const text& next = text_at(k + distance);
      const std::size_t last = std::min(next.high - text::long_mark, most_bytes) - 1;
      for (std::size_t at = 0; at < last; at += cache_line) prefetch(next.low + at);
      prefetch(next.low + last);
    }
    if (k >= 0) work(k);
  }
}

/// A call would take as long as the comparison of a few words.
[[gnu::always_inline]] inline bool are_equal(const text& a, const text& b) {
  if (a.high != b.high) return false;
  const std::string_view x = bytes_of_long(a);
  const std::string_view y = bytes_of_long(b);
  if (x.size() > 64) return x == y;
  using words [[gnu::vector_size(16)]] = std::uint64_t;
  words differs{};
#pragma GCC unroll 4
  for (std::ptrdiff_t first = 0; first < 64; first += 16) {
    const std::ptrdiff_t at = std::min(first, std::ssize(x) - 16);
    differs |= read<words>(x.data(), at) ^ read<words>(y.data(), at);
  }
  return (differs[0] | differs[1]) == 0;
}

[[gnu::always_inline]] inline std::uint64_t hash_bytes(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace

std::uint64_t hash_of_long(const text& value) { return hash_bytes(bytes_of_long(value)); }

[[gnu::flatten]] void hash_long_texts(const text* values, std::span<const row_number> rows,
                                      std::uint64_t* hashes) {
  with_bytes(
      static_cast<int>(rows.size()), [&](int k) -> const text& { return values[rows[k]]; },
      [&](int k) { hashes[k] = hash_bytes(bytes_of_long(values[rows[k]])); });
}

text long_texts::keep(std::string_view lent) {
  if (blocks_.empty() || lent.size() > blocks_.back().capacity() - used_) {
    const std::size_t usual = std::size_t{4096} << std::min<std::size_t>(blocks_.size(), 9);
    blocks_.emplace_back(known_.account(), std::max(lent.size(), usual));
    used_ = 0;
  }
  char* const place = blocks_.back().data() + used_;
  bytes_ += lent.size();
  used_ += lent.copy(place, lent.size());
  return text::of({place, lent.size()});
}

void long_texts::number(const text* values, std::span<const row_number> rows,
                        std::int64_t* numbers) {
  struct keys {
    bool equals(int k, group_id id) const { return are_equal(self->known_[id], values[rows[k]]); }
    void compare(group_ids ids, std::uint8_t* differ) const {
      if (self->bytes_ <= cached_bytes) {
        for (int k = 0; k < count_of(ids); ++k) differ[k] = equals(k, ids[k]) ? 0 : 1;
        return;
      }
      per_row<text> guesses;
      std::ranges::transform(ids, guesses.begin(),
                             [this](group_id id) { return self->known_[id]; });
      with_bytes(
          count_of(ids), [&](int k) -> const text& { return guesses[k]; },
          [&](int k) { differ[k] = are_equal(guesses[k], values[rows[k]]) ? 0 : 1; });
    }
    void store(int k, group_id id) const { self->known_[id] = self->keep(values[rows[k]].view()); }

    long_texts* self;
    const text* values;
    const row_number* rows;
  };
  per_row<std::uint64_t> whole_hashes;
  hash_long_texts(values, rows, whole_hashes.data());
  per_row<std::uint32_t> hashes;
  std::copy_n(whole_hashes.begin(), rows.size(), hashes.begin());
  known_.cover(size() + rows.size());
  per_row<group_id> ids;
  slots_.find_or_add(std::span(hashes).first(rows.size()), ids.data(),
                     keys{this, values, rows.data()});
  for (std::size_t k = 0; k < rows.size(); ++k) numbers[rows[k]] = ids[k];
}

}  // namespace sheaf::detail
