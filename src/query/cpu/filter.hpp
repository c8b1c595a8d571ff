#pragma once

#include <sheaf/cpu/schedule.hpp>

#include "../../columns/batch_reader.hpp"
#include "../plan/plan.hpp"
#include "evaluator.hpp"
#include "range_filter.hpp"

namespace sheaf::detail {

/// Runs a plan's filters over one vector of rows at a time.
class row_filter {
 public:
  row_filter(const plan& of, isa set);

  /// The rows that are kept, in any order. They last until the next call.
  row_set apply(const batch& from, row_set rows, vec& spare, read_ahead& ahead);

  /// Gives `sink` the rows that are kept. Where a stage keeps few, they wait for those of later
  /// vectors of the batch, while their memory is fetched. `drain` ends that wait.
  using row_sink = callback<const row_set&>;
  void feed(const batch& from, row_set rows, vec& spare, read_ahead& ahead, row_sink sink);
  void drain(const batch& from, vec& spare, read_ahead& ahead, row_sink sink);

  /// Of how many of the first columns the last vector needed enough rows to read most memory.
  int mostly_read() const { return mostly_read_; }

 private:
  struct stage {
    stage(const filter_plan& of, isa set);
    row_set keep(const row_set& rows, int all, per_row<std::uint8_t>& flags);

    std::optional<range_filter> range;
    /// Without a range.
    std::optional<evaluator> steps;
    vec values;
    vec picks;
    per_row<row_number> holes;
    /// Rows of the batch that this stage has kept.
    vec waiting;
    int waiting_count = 0;
  };
  struct passage {
    const batch& from;
    vec& spare;
    read_ahead& ahead;
    row_sink sink;
  };

  /// `rows` lie among `all` consecutive ones.
  row_set run_stage(std::size_t k, const batch& from, const row_set& rows, int all, vec& spare,
                    read_ahead& ahead);
  /// Returns how many columns it read with no wait.
  int pass_from(std::size_t k, row_set rows, int all, const passage& way);
  void pass_waiting(std::size_t k, const passage& way);
  int columns_up_to(std::size_t k) const;

  const plan& plan_;
  std::vector<stage> stages_;
  int mostly_read_ = 0;
};

}  // namespace sheaf::detail
