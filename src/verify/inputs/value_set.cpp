#include "value_set.hpp"

#include <algorithm>
#include <cmath>

#include "../values/reject.hpp"

namespace sheaf::verify {
namespace {

/// `first` is past `last` if there are none.
rank_span ranks_in(scalar type, const domain& bounds) {
  const bits top = type == scalar::boolean ? 1 : all_bits(type);
  if (!bounds.min && !bounds.max) return {0, top};
  const wide min = bounds.min.value_or(-wide_infinity);
  const wide max = bounds.max.value_or(wide_infinity);
  const auto value_at = [type](bits rank) { return value_of(type, at_rank(type, rank)); };
  const auto nearest = [type](wide value) {
    return rank_of(type, bits_of(type, type == scalar::boolean ? std::max(value, 0.0L) : value));
  };
  if (std::isunordered(min, max) ||
      (!is_real(type) && (min > value_at(top) || max < value_at(0)))) {
    return {1, 0};
  }
  rank_span ranks{nearest(min), nearest(max)};
  if (value_at(ranks.first) < min) ++ranks.first;
  if (value_at(ranks.last) > max) --ranks.last;
  return ranks;
}

}  // namespace

value_set::value_set(scalar of, std::span<const domain> domains)
    : type(of), ranks(ranks_in(of, {})) {
  for (const domain& bounds : domains) {
    const rank_span own = ranks_in(type, bounds);
    ranks = {std::max(ranks.first, own.first), std::min(ranks.last, own.last)};
    if (ranks.first > ranks.last) {
      reject("the domain {}:{} is empty: it holds no {}{}", bounds.min.value_or(-wide_infinity),
             bounds.max.value_or(wide_infinity), about(type).name,
             own.first <= own.last ? " that the function is defined for" : "");
    }
    if (bounds.min || bounds.max) std::erase_if(extras, [&](bits raw) { return !contains(raw); });
    for (const wide value : bounds.special) extras.push_back(bits_of(type, value));
  }
}

}  // namespace sheaf::verify
