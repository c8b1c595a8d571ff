// The one partial state, for threads, batches and machines.
#pragma once

#include "group_table.hpp"

namespace sheaf::detail {

struct query_state {
  query_state(std::shared_ptr<const plan> of, const run_options& options)
      : planned(std::move(of)), account(options.memory_limit), strategy(options.strategy) {}

  /// An empty table, which draws on this state's account.
  std::unique_ptr<group_table> make_table(isa set, std::size_t map_places) {
    return std::make_unique<group_table>(*planned,
                                         table_context{account, set, strategy, map_places});
  }

  std::int64_t groups() const {
    std::int64_t count = 0;
    for (const auto& one : tables) count += std::ssize(*one);
    return count;
  }

  std::shared_ptr<const plan> planned;
  budget account;
  grouping strategy;
  /// At least one. They are sealed, and no two share a group.
  std::vector<std::unique_ptr<group_table>> tables;
  /// In this process, for reports of progress.
  std::int64_t rows_read = 0;
};

/// Sorts the groups if the query asks for that, and makes the result. `done_with` may be told of
/// tables that won't be read again.
table make_result(const cpu& on, const query_state& state, const run_options& options,
                  budget& account, const std::function<void(std::size_t)>& done_with = {});

std::vector<std::shared_ptr<query_state>> split_state(const cpu& on, const query_state& state,
                                                      std::size_t pieces);

std::string to_bytes(const query_state& state);
std::shared_ptr<query_state> state_from_bytes(std::string_view bytes);
/// The same for two plans exactly if their states can be merged.
std::string identity_of(const plan& of);

}  // namespace sheaf::detail
