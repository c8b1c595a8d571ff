// The kernel that scans rows, for a plan and some guesses.
#pragma once

#include "device_plan.hpp"
#include "table_layout.hpp"

namespace sheaf::detail {

struct scan_text {
  static scan_text write(const device_plan& planned, const guesses& guessed, const input_form& form,
                         const workspace_limits& limits, grouping wanted);
  /// With the text that all queries share.
  std::string whole() const;

  table_layout layout;
  /// What is particular to the query.
  std::string own;
  /// The first are left for the inputs' places.
  std::vector<std::uint64_t> words;
};

}  // namespace sheaf::detail
