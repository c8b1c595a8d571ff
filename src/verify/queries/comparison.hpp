// Runs one query check on a device and on the CPU. Only a build with sheaf::query has these.
#pragma once

#include "../driver/runner_pool.hpp"

namespace sheaf::verify {

inline constexpr bool has_queries = SHEAF_VERIFY_QUERIES != 0;

/// The device's half, as words that can come from a worker: the rows that the host took, the last
/// table's strategy, and the result's values, a column at a time.
message answer_on_device(const std::string& name, const options& how);

/// Fills in `row`, whose function names the check. The failures get no `replay`.
void compare_with_cpu(result& row, const options& how, runner_pool& on);

}  // namespace sheaf::verify
