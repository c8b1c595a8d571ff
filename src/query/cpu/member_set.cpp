#include "member_set.hpp"

#include <cmath>

#include "../../columns/flags.hpp"
#include "../keys/long_texts.hpp"

namespace sheaf::detail {
namespace {

/// Equal values have equal words.
std::uint64_t word_of(double x) { return std::bit_cast<std::uint64_t>(x + 0.0); }
std::uint64_t word_of(wide x) { return static_cast<std::uint64_t>(x); }
std::uint64_t word_of(const text& x) {
  return x.is_long() ? hash_of_long(x) : x.low ^ std::rotl(x.high, 29);
}

}  // namespace

member_set::member_set(held_as held, const std::vector<scalar>& members)
    : held_(held),
      members_(members),
      shift_(64 -
             static_cast<int>(std::bit_width(std::max<std::size_t>(32 * members.size(), 1 << 13)))),
      bits_((UINT64_MAX >> shift_ >> 6) + 1) {
  const wide places = std::ssize(bits_) * 64;
  if (held == held_as::whole && !members.empty() && members.front().whole >= INT64_MIN &&
      members.front().whole <= INT64_MAX - places &&
      members.back().whole < members.front().whole + places - 1) {
    first_ = static_cast<std::int64_t>(members.front().whole);
  }
  for (const scalar& one : members) {
    std::uint64_t word = held == held_as::real ? word_of(one.real) : word_of(one.whole);
    if (held == held_as::text) word = word_of(text::of(one.bytes));
    const std::uint64_t place = first_ ? word - *first_ : place_of(word);
    bits_[place / 64] |= std::uint64_t{1} << (place % 64);
  }
}

bool member_set::has(const vec& values, int row) const {
  if (held_ == held_as::whole)
    return std::ranges::binary_search(members_, values.whole_at(row), {}, &scalar::whole);
  if (held_ == held_as::text) {
    return std::ranges::binary_search(members_, values.values<text>()[row].view(), {},
                                      [](const scalar& x) { return std::string_view(x.bytes); });
  }
  const double x = values.values<double>()[row];
  return !std::isnan(x) && std::ranges::binary_search(members_, x, {}, &scalar::real);
}

void member_set::find(const vec& values, int count, vec& out) const {
  per_row<std::uint8_t> flags;
  const auto test = [&flags, count, bits = bits_.data()](const auto& place) {
    for (int j = 0; j < count; ++j) {
      const std::uint64_t at = place(j);
      flags[j] = (bits[at / 64] >> (at % 64)) & 1;
    }
  };
  if (first_) {
    // The last bit is never set, and stands for all that lie outside.
    test([&, first = *first_, last = (bits_.size() * 64) - 1](int j) {
      return std::min<std::uint64_t>(word_of(values.whole_at(j)) - first, last);
    });
  } else if (held_ == held_as::text) {
    test([&](int j) { return place_of(word_of(values.values<text>()[j])); });
  } else if (held_ == held_as::real) {
    test([&](int j) { return place_of(word_of(values.values<double>()[j])); });
  } else {
    test([&](int j) { return place_of(word_of(values.whole_at(j))); });
  }
  std::int64_t* const to = out.write<std::int64_t>();
  out.compute([&flags, count, to] { std::copy_n(flags.begin(), count, to); });
  if (!first_ || values.is_broad())
    for_each_flagged<1>(flags.data(), count, [&](int j) { to[j] = has(values, j) ? 1 : 0; });
  out.low = 0;
  out.high = 1;
  out.clear_nulls(held_as::whole, count);
}

}  // namespace sheaf::detail
