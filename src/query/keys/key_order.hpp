#pragma once

#include "../threads.hpp"
#include "group_index.hpp"

namespace sheaf::detail {

struct sorted_group {
  /// What it was sorted by.
  std::uint64_t head;
  /// Its index among those given, and its number there.
  std::uint32_t part;
  group_id id;
};

/// All groups of indexes that share none, in the order of their keys, with nulls last.
zeroed_array<sorted_group> sort_groups(const cpu& on, std::span<const group_index* const> parts,
                                       budget& account, const check_in& pause);

}  // namespace sheaf::detail
