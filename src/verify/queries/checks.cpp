#include "checks.hpp"

#include "../run/results.hpp"
#include "../values/reject.hpp"
#include "comparison.hpp"

namespace sheaf::verify {

selection select(const builtins& chosen, const options& how) {
  selection made;
  builtins rest = chosen;
  const bool has_all = std::erase(rest.functions, all_queries) > 0 || chosen.functions.empty();
  for (const query_check& one : query_checks) {
    if (std::erase(rest.functions, one.name) > 0 || has_all) made.queries.push_back(one);
  }
  if (chosen.functions.empty() || !rest.functions.empty()) made.table = rest;

  const bool narrows = !chosen.types.empty() || !chosen.domains.empty() || !how.inputs.empty() ||
                       (!how.widths.empty() && std::ranges::count(how.widths, 1) == 0);
  if (narrows && chosen.functions.empty()) made.queries.clear();
  if (narrows && !made.queries.empty())
    reject("queries choose their own rows, so they take no type, width, domain or input");
  return made;
}

std::string obstacle_to_queries(const detail::jit::device_traits& device, const options& how) {
  if (how.device == "cpu") return "the CPU is the reference for queries";
  if (!device.doubles) return "the device has no doubles";
  if (!device.int64 || !device.int64_atomics) return "the device has no 64-bit atomics";
  if (how.compile_only) return "a query's kernel is made only as it runs";
  if (how.flush_subnormals || !how.build_options.empty()) return "queries take no compiler options";
  if (!how.use_cache && how.worker.empty()) return "only a worker runs queries without the cache";
  return has_queries ? "" : "this build has no queries: set SHEAF_QUERY=ON";
}

result check_query(const query_check& which, const options& how, const target& on) {
  result row{.function = std::string(which.name),
             .type = std::string(which.kind),
             .reason = obstacle_to_queries(on.traits(), how),
             .measure = measure::identical};
  if constexpr (has_queries) {
    if (row.reason.empty()) compare_with_cpu(row, how, on.runners());
  }
  if (!row.reason.empty()) return row;

  row.status = row.failures.empty() ? status::pass : status::fail;
  if (row.failures.empty()) row.max_ulp = 0;
  std::vector<std::string> words = {"--function", row.function};
  std::ranges::copy(words_to_draw(how), std::back_inserter(words));
  for (failure& one : row.failures) one.replay = command_for(words, how);
  return row;
}

}  // namespace sheaf::verify
