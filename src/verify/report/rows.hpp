// What the text and the page both show.
#pragma once

#include <sheaf/verify/report.hpp>

#include <array>
#include <span>

namespace sheaf::verify {

/// Neighbouring results that differ only in their width, shown as one row.
struct merged_row {
  std::span<const result> parts;
  /// The part with the greatest error.
  const result* worst;

  static constexpr std::array<std::string_view, 8> headings = {
      "function", "type", "widths", "status", "max ulp", "limit", "inputs", "worst input"};
  std::array<std::string, 8> cells() const;
};

std::vector<merged_row> merge_widths(const report& run);

/// The first failure of each cause, or why there are none to show, as indented lines.
std::string failure_text(const merged_row& row);

std::string heading_of(const report& run);
std::string summary_of(const report& run);

}  // namespace sheaf::verify
