#include <nlohmann/json.hpp>
#include <sheaf/verify/report.hpp>

#include <algorithm>
#include <limits>

namespace sheaf::verify {
namespace {

using json = nlohmann::ordered_json;

/// JSON has no infinity, and a null would pass a reader's test against a limit.
double finite(double ulps) { return std::min(ulps, std::numeric_limits<double>::max()); }

json json_of(const result& row) {
  const bool is_query = row.measure == measure::identical;
  json failures = json::array();
  for (const failure& one : row.failures) {
    failures.push_back({{"cause", one.cause},
                        {"stage", one.stage},
                        {"input", one.input},
                        {"expected", one.expected},
                        {"actual", one.actual},
                        {"ulp", is_query ? json() : json(finite(one.ulp))},
                        {"lane", is_query ? json() : json(one.lane)},
                        {"replay", one.replay}});
  }
  const bool has_limit = row.measure != measure::none && row.measure != measure::tolerance;
  return {{"function", row.function},
          {"type", row.type},
          {"width", row.width},
          {"status", name_of(row.status)},
          {"reason", row.reason.empty() ? json() : json(row.reason)},
          {"measure", name_of(row.measure)},
          {"limit", has_limit ? json(row.limit) : json()},
          {"max_ulp", row.max_ulp ? json(finite(*row.max_ulp)) : json()},
          {"worst_input", row.worst_input},
          {"exhaustive", row.exhaustive},
          {"inputs", row.inputs},
          {"failed", row.failed},
          {"suspected", row.suspected},
          {"failures", std::move(failures)}};
}

}  // namespace

std::string to_json(const report& run) {
  json results = json::array();
  for (const result& row : run.results) results.push_back(json_of(row));
  const json all = {
      {"version", SHEAF_VERSION},
      {"device", {{"id", run.device}, {"name", run.device_name}, {"driver", run.driver}}},
      {"seed", run.seed},
      {"samples", run.samples},
      {"seconds", run.seconds},
      {"results", std::move(results)}};
  return all.dump(2, ' ', false, json::error_handler_t::replace) + "\n";
}

}  // namespace sheaf::verify
