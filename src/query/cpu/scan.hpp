#pragma once

#include "../../columns/batch_reader.hpp"
#include "../state/query_state.hpp"

namespace sheaf::detail {

/// A plan, and where its columns are in a source.
struct bound_plan {
  bound_plan(const batch_reader& reader, const query& asked);

  std::vector<wanted_column> columns;
  std::shared_ptr<const plan> planned;
};

/// Reads all rows, and gives an empty state their groups.
void scan_rows(const cpu& on, batch_reader& reader, const bound_plan& bound,
               const run_options& options, query_state& state);

}  // namespace sheaf::detail
