#include "vec.hpp"

namespace sheaf::detail {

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
      for (int j = 0; j < 2 * count; ++j) words[j] &= -std::uint64_t{flags[j / 2]};
    } else {
      SHEAF_INDEPENDENT
      for (int j = 0; j < count; ++j) words[j] &= -std::uint64_t{flags[j]};
    }
  });
  low = std::min<std::int64_t>(low, 0);
  high = std::max<std::int64_t>(high, 0);
}

}  // namespace sheaf::detail
