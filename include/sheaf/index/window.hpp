// A stretch of an index space, which back ends run as a space of its own.
#pragma once

#include <sheaf/index/annotations.hpp>

#include <cstdint>

namespace sheaf::detail {

template <class Space>
struct window {
  using index_type = typename Space::index_type;
  static constexpr int rank = Space::rank;

  SHEAF_FN constexpr std::int64_t size() const { return count; }
  SHEAF_FN constexpr bool empty() const { return count == 0; }
  SHEAF_FN constexpr const auto& axis(int dimension) const { return space.axis(dimension); }

  Space space;
  /// Where it starts in `space`.
  std::int64_t first;
  std::int64_t count;
  /// Where it starts among the items of all ranks.
  std::int64_t position;
};

/// How many items of its axes come before a space's first.
template <class Space>
SHEAF_INLINE constexpr std::int64_t items_skipped(const Space& /*space*/) {
  return 0;
}
template <class Space>
SHEAF_INLINE constexpr std::int64_t items_skipped(const window<Space>& part) {
  return part.first;
}

/// What argmin reports for a space's first item, where it reports positions.
template <class Space>
SHEAF_INLINE constexpr std::int64_t first_position(const Space& /*space*/) {
  return 0;
}
template <class Space>
SHEAF_INLINE constexpr std::int64_t first_position(const window<Space>& part) {
  return part.position;
}

}  // namespace sheaf::detail
