#include <fmt/core.h>

#include "plot.hpp"

namespace sheaf::verify {
namespace {

constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --bad: #d1342b; --good: #25874a; --faint: #8884; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 84rem; margin: 2rem auto; padding: 0 1rem; }
nav a { margin-right: 1rem; }
pre { white-space: pre-wrap; overflow-wrap: anywhere; font-size: 13px; margin: 0; }
section { display: flex; flex-wrap: wrap; gap: 0 1rem; border-top: 1px solid var(--faint); padding-bottom: 1rem; }
section h3 { width: 100%; margin: .6rem 0; }
section pre { flex: 1 1 30rem; }
section svg { flex: 0 1 27rem; align-self: start; }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(22rem, 1fr)); gap: 1rem; }
figure { margin: 0; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; width: 100%; }
th, td { text-align: left; padding: .15rem .8rem .15rem 0; border-bottom: 1px solid var(--faint); }
.fail td:nth-child(4), h3 { color: var(--bad); font-weight: 600; }
.pass td:nth-child(4) { color: var(--good); }
.skipped { color: #888; }
svg text { font-size: 10px; fill: currentColor; }
.x { text-anchor: middle; }
.y { text-anchor: end; }
.grid { stroke: var(--faint); }
.limit { stroke: var(--bad); stroke-dasharray: 4 3; }
.dots { stroke: #2f7ed8; stroke-width: 3; stroke-linecap: round; }
.over { stroke: var(--bad); }
</style>
)";

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    const bool is_markup = std::string_view("<>&\"'").find(c) != std::string_view::npos;
    safe += is_markup ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return safe;
}

}  // namespace

std::string to_html(const report& run) {
  std::string failures;
  std::string plots;
  std::string table = "<tr>";
  for (const std::string_view heading : merged_row::headings)
    table += fmt::format("<th>{}</th>", heading);
  table += "</tr>\n";

  for (const merged_row& row : merge_widths(run)) {
    const std::array<std::string, 8> cells = row.cells();
    const std::string title = escaped(cells[0] + " " + cells[1]);
    const std::string plot = plot_of(row);
    if (row.worst->status == status::fail) {
      failures += fmt::format("<section><h3>{}, widths {}</h3><pre>{}</pre>{}</section>\n", title,
                              cells[2], escaped(failure_text(row)), plot);
    } else if (!plot.empty()) {
      plots += fmt::format(
          "<figure><figcaption><b>{}</b> at {}: {} ulp, limit {}</figcaption>{}</figure>\n", title,
          cells[2], cells[4], cells[5], plot);
    }
    table += fmt::format(R"(<tr class="{}">)", cells[3]);
    for (const std::string& cell : cells) table += fmt::format("<td>{}</td>", escaped(cell));
    table += "</tr>\n";
  }

  return fmt::format(R"({0}<title>sheaf verify: {1}</title>
</head>
<body>
<h1>sheaf verify</h1>
<p>{2}<br><b>{3}</b></p>
<nav><a href="#failures">Failures</a><a href="#plots">Error against input</a><a href="#results">All results</a></nav>
<h2 id="failures">Failures</h2>
{4}
<h2 id="plots">Error against input</h2>
<p>Each dot is the greatest error in a stretch of inputs, red is a failure, and the dashed line is the limit. Both
scales are compressed away from 1. Functions that failed are plotted above, and those with no error are left out.</p>
<div class="plots">
{5}</div>
<h2 id="results">All results</h2>
<div class="scroll"><table>
{6}</table></div>
</body>
</html>
)",
                     head, escaped(run.device_name), escaped(heading_of(run)), summary_of(run),
                     failures.empty() ? "<p>None.</p>" : failures, plots, table);
}

}  // namespace sheaf::verify
