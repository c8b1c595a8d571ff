#include "rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

namespace sheaf::verify {
namespace {

std::string ulp_text(double ulps) {
  return fmt::format(ulps < 1e5 ? fmt::runtime("{:.2f}") : fmt::runtime("{:.2e}"), ulps);
}

std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

std::string limit_text(const result& row) {
  switch (row.measure) {
    case measure::rounded:
      return "exact";
    case measure::fractional:
      return fmt::format("{}", row.limit);
    case measure::whole:
      return fmt::format("{} whole", row.limit);
    default:
      return std::string(name_of(row.measure));
  }
}

std::string query_failure_text(const result& row) {
  std::string text;
  std::set<std::string_view> causes;
  for (const failure& one : row.failures) {
    if (!causes.insert(one.cause).second) continue;
    text += fmt::format("  {}\n", one.cause);
    if (!one.input.empty())
      text += fmt::format("    input     {}\n", fmt::join(one.input, "\n              "));
    if (!one.actual.empty())
      text += fmt::format("    expected  {}\n    actual    {}\n", one.expected[0], one.actual[0]);
  }
  return fmt::format("{}    replay    {}\n", text, row.failures[0].replay);
}

}  // namespace

std::string_view name_of(status outcome) {
  constexpr std::array names = {"pass", "fail", "skipped", "no-limit"};
  return names[static_cast<std::size_t>(outcome)];
}

std::string_view name_of(measure kind) {
  constexpr std::array names = {"rounded", "fractional", "whole", "tolerance", "none", "identical"};
  return names[static_cast<std::size_t>(kind)];
}

std::int64_t report::count(status outcome) const {
  return std::ranges::count(results, outcome, &result::status);
}

bool report::passed() const {
  return !results.empty() && count(status::pass) == std::ssize(results);
}

std::array<std::string, 8> merged_row::cells() const {
  std::vector<int> widths(parts.size());
  std::ranges::transform(parts, widths.begin(), &result::width);
  std::array<std::string, 8> texts = {worst->function, worst->type,
                                      fmt::format("{}", fmt::join(widths, ",")),
                                      std::string(name_of(worst->status))};
  if (const std::optional<double> most = worst->max_ulp) {
    texts[4] = ulp_text(*most);
    texts[5] = limit_text(*worst);
    texts[6] = fmt::format("{}{}", worst->exhaustive ? "all " : "", worst->inputs);
    texts[7] = fmt::format("{}", fmt::join(worst->worst_input, ", "));
  } else {
    texts[7] =
        worst->failures.empty() ? first_line(worst->reason) : first_line(worst->failures[0].cause);
  }
  return texts;
}

std::vector<merged_row> merge_widths(const report& run) {
  const auto key = [](const result& row) {
    return std::tie(row.function, row.type, row.status, row.reason, row.inputs);
  };
  std::vector<merged_row> rows;
  for (auto first = run.results.begin(); first != run.results.end();) {
    const auto end = std::find_if(first, run.results.end(),
                                  [&](const result& next) { return key(next) != key(*first); });
    rows.push_back({{first, end}, &*std::ranges::max_element(first, end, {}, &result::max_ulp)});
    first = end;
  }
  return rows;
}

std::string failure_text(const merged_row& row) {
  if (!row.worst->reason.empty()) return fmt::format("  {}\n", row.worst->reason);
  if (row.worst->measure == measure::identical) return query_failure_text(*row.worst);
  std::string text;
  std::set<std::string_view> causes;
  for (const result& part : row.parts) {
    for (const failure& one : part.failures) {
      if (!causes.insert(one.cause).second) continue;
      if (one.actual.empty()) {
        return fmt::format("  {} (width {}, on the vector of these inputs)\n    replay    {}\n",
                           one.cause, part.width, one.replay);
      }
      text += fmt::format(
          "  {} ({} ulp, {} input, width {}, lane {})\n    input     {}\n    expected  {}\n"
          "    actual    {}\n    replay    {}\n",
          one.cause, ulp_text(one.ulp), one.stage, part.width, one.lane, fmt::join(one.input, ", "),
          fmt::join(one.expected, ", "), fmt::join(one.actual, ", "), one.replay);
    }
  }
  const result& most = *std::ranges::max_element(row.parts, {}, &result::failed);
  text += fmt::format("  {} of {} calls failed at width {}", most.failed, most.inputs, most.width);
  if (most.suspected > 0) text += fmt::format(", and {} more are suspect", most.suspected);
  return text + "\n";
}

std::string heading_of(const report& run) {
  return fmt::format("{}: {}{}{}", run.device, run.device_name, run.driver.empty() ? "" : ", ",
                     run.driver);
}

std::string summary_of(const report& run) {
  return fmt::format(
      "{} passed, {} failed, {} skipped{}, {} with no limit, in {:.1f} s with seed {}",
      run.count(status::pass), run.count(status::fail), run.count(status::skipped),
      run.compiled > 0 ? fmt::format(" ({} compiled)", run.compiled) : "",
      run.count(status::no_limit), run.seconds, run.seed);
}

}  // namespace sheaf::verify
