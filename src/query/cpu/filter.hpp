#pragma once

#include "../../columns/batch_reader.hpp"
#include "../plan/plan.hpp"
#include "evaluator.hpp"

namespace sheaf::detail {

/// Runs a plan's filters over one vector of rows at a time.
class row_filter {
 public:
  row_filter(const plan& of, isa set);

  /// The rows that are kept, in any order. They last until the next call.
  row_set apply(const batch& from, row_set rows, vec& spare, read_ahead& ahead);
  /// Of how many of the first columns the last vector needed enough rows to read most memory.
  int mostly_read() const { return mostly_read_; }

 private:
  row_set keep(const row_set& rows, int all, const vec& truths);

  const plan& plan_;
  std::vector<evaluator> stages_;
  int mostly_read_ = 0;
  vec picked_;
  per_row<row_number> holes_;
};

}  // namespace sheaf::detail
