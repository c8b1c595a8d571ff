// What each message of an exchange starts with: a summary of some consecutive ranks.
#pragma once

#include <sheaf/mpi/collective_call.hpp>

#include <string>

namespace sheaf::detail::across {

enum class contents : std::uint8_t {
  payload,
  /// Some rank with items has made no offer, or one for the wrong position.
  nothing,
  /// All have offered, but a join threw, and this is its text. Other ranks may not learn of it.
  lost,
  /// The text of an error that all ranks learn of in this exchange.
  fault,
};

struct heading {
  std::uint64_t value_bytes;
  std::int64_t count;
  /// Where the payload takes the items to begin.
  std::int64_t position;
  std::int64_t first;
  std::int64_t next;
  std::uint32_t signature;
  std::uint32_t shape;
  /// The first and the last rank that have items, or any of the ranks if none has.
  std::int32_t first_rank;
  std::int32_t last_rank;
  contents holds;
  arrangement order;
  /// Whether all these ranks could offer before they know their positions.
  bool eager;
  /// Whether the text is that of a std::invalid_argument.
  bool refused;
  std::array<std::uint8_t, 4> unused{};
};
static_assert(sizeof(heading) == cache_line);

/// Why two neighbours can't be joined, or nothing if they can.
std::string conflict_between(const heading& left, const heading& right, const call_terms& call);

/// The summary of two neighbours that have no fault and no conflict.
heading joined_heading(const heading& left, const heading& right);

}  // namespace sheaf::detail::across
