#pragma once

#include <sheaf/query/query.hpp>

#include "rows.hpp"

namespace sheaf::verify {

/// One query with its rows. Each packs in many operators, since each kernel must be compiled.
struct probe {
  /// The column that the query groups by, if it has keys.
  static constexpr const char* key = "key";

  query_rows rows;
  query asked{};
  grouping strategy = grouping::automatic;
  /// If not empty, the table that the device must have used.
  std::string layout{};
  /// A row that the host computes shows nothing of the device, so the rows are chosen to fit it.
  std::size_t most_host_rows = 0;
};

/// `name` is one of `query_checks`. The same seed and samples give the same rows on any machine.
probe probe_named(std::string_view name, const options& how);

}  // namespace sheaf::verify
