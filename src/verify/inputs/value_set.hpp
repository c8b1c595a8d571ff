#pragma once

#include <span>
#include <vector>

#include "../values/scalar.hpp"

namespace sheaf::verify {

/// Values of one type whose ranks lie from `first` to `last`.
struct rank_span {
  bits first;
  bits last;
};

/// The values that one argument takes.
struct value_set {
  /// The values that lie in all of `domains`. Throws std::invalid_argument if none does.
  value_set(scalar of, std::span<const domain> domains);

  bool contains(bits raw) const {
    return rank_of(type, raw) >= ranks.first && rank_of(type, raw) <= ranks.last;
  }
  wide size() const { return static_cast<wide>(ranks.last - ranks.first) + 1; }

  scalar type;
  rank_span ranks;
  /// The domains' own special values.
  std::vector<bits> extras;
};

}  // namespace sheaf::verify
