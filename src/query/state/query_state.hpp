// The one partial state, for threads, batches and machines: groups, and their cells.
#pragma once

#include "../cpu/evaluator.hpp"
#include "cells.hpp"

namespace sheaf::detail {

class query_state {
 public:
  query_state(std::shared_ptr<const plan> of, std::shared_ptr<budget> account, isa set,
              grouping strategy, std::int64_t rows);

  /// Takes a vector of rows, which `values` has just run the plan's `rows` over.
  void add(const evaluator& values, int count);
  /// Must come between the last `add`, `absorb` or `read`, and any other use.
  void seal();
  void absorb(const query_state& other);
  void write(wire_writer& out) const;
  void read(wire_reader& in);

  /// Writes one aggregate of some groups. Throws std::overflow_error.
  void finish(const aggregate_plan& aggregate, const group_id* ids, int count, vec& out) const;

  const std::shared_ptr<const plan>& planned() const { return plan_; }
  const group_index& groups() const { return groups_; }

 private:
  template <class Cells>
  const Cells& cells(int place) const {
    return static_cast<const Cells&>(*cells_[place]);
  }
  void finish_sum(const aggregate_plan& aggregate, const group_id* ids, int count, vec& out) const;
  double real_result(const aggregate_plan& aggregate, group_id id, std::int64_t count) const;
  double second_moment(const aggregate_plan& aggregate, group_id id, std::int64_t count) const;

  std::shared_ptr<const plan> plan_;
  std::shared_ptr<budget> account_;
  group_index groups_;
  count_cells rows_;
  std::vector<std::unique_ptr<cell_column>> cells_;
};

/// Sorts the groups if the query asks for that, and makes the result.
table make_table(const cpu& on, const query_state& state, budget& account);

std::string to_bytes(const query_state& state);
std::shared_ptr<query_state> state_from_bytes(std::string_view bytes);
/// The same for two plans exactly if their states can be merged.
std::string identity_of(const plan& of);

}  // namespace sheaf::detail
