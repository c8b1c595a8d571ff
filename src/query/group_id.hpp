#pragma once

#include <sheaf/cpu/feed.hpp>
#include <sheaf/query/query.hpp>

#include <numeric>

#include "../columns/vec.hpp"
#include "memory.hpp"

namespace sheaf::detail {

/// Groups and distinct values are numbered from 0.
using group_id = std::uint32_t;
inline constexpr std::size_t most_groups = std::size_t{1} << 31;

/// Up to a vector of groups.
using group_ids = std::span<const group_id>;

/// Arrays up to this size stay in a core's own cache, and need no prefetching.
inline constexpr std::size_t cached_bytes = 256 << 10;

struct table_context {
  budget& account;
  isa set;
  grouping strategy;
  /// How large a direct map is worth its set-up, before the groups themselves justify more.
  std::size_t map_places;
};

/// For a table that is to get about so many rows.
inline std::size_t map_places_for(std::int64_t rows) {
  return 4 * std::clamp<std::int64_t>(rows, 1 << 10, 1 << 20);
}

/// Calls `visit(ids)` for each vector of the groups from 0 to `groups`.
template <class Visit>
void for_each_vector(std::size_t groups, const Visit& visit) {
  per_row<group_id> ids;
  for (std::size_t first = 0; first < groups; first += vector_rows) {
    const auto some = std::span(ids).first(std::min<std::size_t>(vector_rows, groups - first));
    std::iota(some.begin(), some.end(), first);
    visit(group_ids(some));
  }
}

/// The same for a list of groups.
template <class Visit>
void for_each_vector_of(std::span<const group_id> all, const Visit& visit) {
  for (std::size_t first = 0; first < all.size(); first += vector_rows)
    visit(all.subspan(first, std::min<std::size_t>(vector_rows, all.size() - first)));
}

inline int count_of(group_ids ids) { return static_cast<int>(ids.size()); }

/// Calls `work(j)` for each j, and asks for the memory at `place(j)`, and `Reach` bytes on, a
/// little before. A processor drops the prefetches that it has no room for, so not all go first.
template <std::size_t Reach = 0, class Place, class Work>
[[gnu::always_inline]] inline void with_prefetch(int count, const Place& place, const Work& work) {
  constexpr int distance = 64;
  const auto ask = [&](int j) {
    const auto address = reinterpret_cast<std::uintptr_t>(place(j));
    prefetch(address);
    if constexpr (Reach > 0) prefetch(address + Reach);
  };
  for (int j = 0; j < std::min(distance, count); ++j) ask(j);
  for (int j = 0; j < count; ++j) {
    ask(std::min(j + distance, count - 1));
    work(j);
  }
}

}  // namespace sheaf::detail
