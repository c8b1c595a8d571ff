#include "vec.hpp"

#include <sheaf/cpu/feed.hpp>

#include <cstring>

namespace sheaf::detail {
namespace {

/// Values of any type, by their size alone.
template <std::size_t Bytes>
struct [[gnu::may_alias]] raw_value {
  std::array<std::byte, Bytes> bytes;
};

template <std::size_t Bytes>
void gather(const void* from, std::span<const row_number> rows, void* into) {
  const auto* const x = static_cast<const raw_value<Bytes>*>(from);
  auto* to = static_cast<raw_value<Bytes>*>(into);
#pragma GCC unroll 4
  for (const row_number row : rows) *to++ = x[row];
  // As many again are likely to follow, and another core may have read that memory last.
  for (std::size_t at = 0; at < rows.size() * Bytes && rows.size() <= vector_rows / 4; at += 64)
    prefetch(reinterpret_cast<std::uintptr_t>(to) + at);
}

}  // namespace

void vec::append(held_as held, int kept, const vec& from, std::span<const row_number> rows) {
  if (kept == 0) {
    valid = nullptr;
    broad_ = false;
    low = from.low;
    high = from.high;
  }
  if (held == held_as::text) {
    gather<sizeof(text)>(from.data_, rows, write<text>() + kept);
  } else if (broad_ || from.broad_) {
    const std::int64_t* const earlier = broad_ ? nullptr : narrow();
    wide* const to = write<wide>();
    if (earlier != nullptr) std::copy_n(earlier, kept, to);
    std::ranges::transform(rows, to + kept, [&](int row) { return from.whole_at(row); });
  } else {
    gather<8>(from.data_, rows, write<std::int64_t>() + kept);
    low = std::min(low, from.low);
    high = std::max(high, from.high);
  }

  if (valid == nullptr && from.valid == nullptr) return;
  const bool first_nulls = valid == nullptr;
  std::uint8_t* const flags = write_validity();
  if (first_nulls) std::fill_n(flags, kept, 1);
  if (from.valid != nullptr) {
    gather<1>(from.valid, rows, flags + kept);
  } else {
    std::fill_n(flags + kept, rows.size(), 1);
  }
}

void vec::fill_holes(held_as held, int count, std::span<const row_number> holes,
                     const std::int64_t* picked) {
  const auto move = [&]<class T>(T* rows) {
    for (const row_number hole : holes) rows[hole] = rows[picked[hole]];
  };
  if (valid != nullptr) move(write_validity());
  if (broad_ || held == held_as::text) {
    move(static_cast<raw_value<16>*>(large_.get()));
    return;
  }
  const void* const before = data_;
  void* const own = write<std::int64_t>();
  if (own != before) std::memcpy(own, before, count * sizeof(std::int64_t));
  move(static_cast<raw_value<8>*>(own));
}

bool vec::lies_within(const data_type& type, int count) const {
  const auto fits = [&type](wide x) { return x >= type.least && x <= type.most; };
  return broad_ ? std::all_of(values<wide>(), values<wide>() + count, fits)
                : fits(low) && fits(high);
}

void vec::measure(int count) {
  compute([this, count, x = narrow()] {
    std::int64_t least = INT64_MAX;
    std::int64_t most = INT64_MIN;
    for (int j = 0; j < count; ++j) {
      least = std::min(least, x[j]);
      most = std::max(most, x[j]);
    }
    low = count > 0 ? least : 0;
    high = count > 0 ? most : 0;
  });
}

void vec::try_narrowing(int count) {
  const wide* const broad = values<wide>();
  if (!std::all_of(broad, broad + count,
                   [](wide x) { return x == static_cast<std::int64_t>(x); })) {
    return;
  }
  std::transform(broad, broad + count, write<std::int64_t>(),
                 [](wide x) { return static_cast<std::int64_t>(x); });
  measure(count);
}

void vec::clear_nulls(held_as held, int count) {
  if (valid == nullptr) return;
  // A double's 0 has the bits of an integer's, and a text's those of a broad one's.
  using word [[gnu::may_alias]] = std::uint64_t;
  word* const words = static_cast<word*>(const_cast<void*>(data_));
  const bool two_words = broad_ || held == held_as::text;
  compute([=, flags = valid] {
    if (two_words) {
      SHEAF_INDEPENDENT
      for (std::ptrdiff_t j = 0; j < count; ++j) {
        const std::uint64_t kept = -std::uint64_t{flags[j]};
        words[2 * j] &= kept;
        words[(2 * j) + 1] &= kept;
      }
    } else {
      SHEAF_INDEPENDENT
      for (int j = 0; j < count; ++j) words[j] &= -std::uint64_t{flags[j]};
    }
  });
  low = std::min<std::int64_t>(low, 0);
  high = std::max<std::int64_t>(high, 0);
}

}  // namespace sheaf::detail
