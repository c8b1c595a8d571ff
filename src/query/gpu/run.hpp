#pragma once

#include "../cpu/scan.hpp"
#include "../threads.hpp"
#include "workspace.hpp"

namespace sheaf::detail {

/// Reads all rows, and gives an empty state their groups.
void scan_rows(const device& on, batch_reader& reader, const bound_plan& bound,
               const run_options& options, query_state& state);

/// Gives an empty state the groups of some sealed tables.
void merge_tables(const device& on, std::span<const group_table* const> tables, query_state& state,
                  const check_in& pause, device_report* report);

/// The host's part and the kernel's source.
std::string describe_on(const device& on, const plan& of);

}  // namespace sheaf::detail
