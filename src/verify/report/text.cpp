#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "rows.hpp"

namespace sheaf::verify {

std::string to_text(const report& run) {
  const std::vector<merged_row> rows = merge_widths(run);
  std::vector<std::array<std::string, 8>> table(rows.size() + 1);
  std::ranges::copy(merged_row::headings, table[0].begin());
  std::ranges::transform(rows, table.begin() + 1, &merged_row::cells);
  std::array<std::size_t, 8> sizes{};
  for (const auto& cells : table) {
    for (std::size_t k = 0; k + 1 < sizes.size(); ++k)
      sizes[k] = std::max(sizes[k], cells[k].size());
  }

  std::string text = heading_of(run) + "\n\n";
  for (const auto& cells : table) {
    for (std::size_t k = 0; k + 1 < sizes.size(); ++k) {
      const bool is_number = k == 4 || k == 6;
      text += fmt::format(fmt::runtime(is_number ? "{:>{}}  " : "{:<{}}  "), cells[k], sizes[k]);
    }
    text += cells.back() + "\n";
  }
  for (const merged_row& row : rows) {
    if (row.worst->status != status::fail) continue;
    text +=
        fmt::format("\nFAILED {} {}\n{}", row.worst->function, row.worst->type, failure_text(row));
  }
  return fmt::format("{}\n{}\n", text, summary_of(run));
}

std::ostream& operator<<(std::ostream& out, const report& run) { return out << to_text(run); }

}  // namespace sheaf::verify
