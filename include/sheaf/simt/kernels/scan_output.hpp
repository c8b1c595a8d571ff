// Where a scan's prefixes go, and what it starts from.
#pragma once

#include <sheaf/reduce/scans.hpp>

namespace sheaf::detail {

/// In place of a destination, for a scan that goes on from the prefix of earlier items.
template <class Value>
struct after_prefix {
  static constexpr bool joins = true;
  Value prefix;
};

template <scan_kind Kind, class Out, class Destination>
struct scan_output {
  /// Takes the prefix of `count` items, for each count from 0 to `items`.
  template <class R>
  SHEAF_INLINE void write(const R& r, std::int64_t count, std::int64_t items,
                          const value_t<R>& prefix) const {
    const std::int64_t at = count - shift;
    if (at >= 0 && at < items) out[at] = finish_as<Out>(r, prefix);
    if constexpr (is_destination<Destination>) {
      if (count == items) store(r, prefix, to);
    }
  }

  /// The prefix of no items. It must be read before the total is written.
  template <class R>
  SHEAF_INLINE value_t<R> start(const R& r) const {
    if constexpr (std::same_as<Destination, after_prefix<value_t<R>>>) {
      return to.prefix;
    } else if constexpr (has_start) {
      return old_value(r, to);
    } else {
      return detail::identity(r);
    }
  }

  static constexpr bool has_start = Destination::joins;
  static constexpr bool overwrites_start = has_start && is_destination<Destination>;
  static constexpr int shift = Kind == scan_kind::inclusive ? 1 : 0;

  Out* out;
  Destination to;
};

}  // namespace sheaf::detail
