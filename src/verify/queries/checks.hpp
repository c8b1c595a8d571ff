// The checks that a device computes queries as the CPU does.
#pragma once

#include "../run/target.hpp"

namespace sheaf::verify {

/// Names all the checks, as a function.
inline constexpr std::string_view all_queries = "queries";

struct query_check {
  std::string_view name;
  /// It stands in a result's `type`.
  std::string_view kind;
};

inline constexpr std::array<query_check, 9> query_checks{{{"query_integers", "operators"},
                                                          {"query_decimals", "operators"},
                                                          {"query_floats", "operators"},
                                                          {"query_spills", "operators"},
                                                          {"query_no_keys", "aggregates"},
                                                          {"query_shared_direct", "aggregates"},
                                                          {"query_shared_hashed", "aggregates"},
                                                          {"query_global_direct", "aggregates"},
                                                          {"query_global_hashed", "aggregates"}}};

/// A request, as its part of the table and its query checks.
struct selection {
  /// Absent if only queries are named.
  std::optional<builtins> table;
  std::vector<query_check> queries;
};

/// A request that names no function has the queries too, unless it narrows the inputs.
selection select(const builtins& chosen, const options& how);

/// Why the queries can't be checked, if so.
std::string obstacle_to_queries(const detail::jit::device_traits& device, const options& how);

/// Goes on whatever the device does. Any threads may call it at once.
result check_query(const query_check& which, const options& how, const target& on);

}  // namespace sheaf::verify
