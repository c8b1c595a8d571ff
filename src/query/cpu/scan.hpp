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

/// Gives an empty state the groups of some batches on the host.
class batch_scanner {
 public:
  static std::unique_ptr<batch_scanner> make(const cpu& on, const run_options& options,
                                             query_state& state);
  virtual ~batch_scanner() = default;

  /// It may keep the batch until `flush`.
  virtual void take(batch next) = 0;
  virtual void flush() = 0;
  /// Comes last, after `flush`.
  virtual void merge() = 0;
};

/// Reads all rows, and gives an empty state their groups.
void scan_rows(const cpu& on, batch_reader& reader, const bound_plan& bound,
               const run_options& options, query_state& state);

}  // namespace sheaf::detail
