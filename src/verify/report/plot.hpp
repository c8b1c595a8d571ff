#pragma once

#include "rows.hpp"

namespace sheaf::verify {

/// An SVG of error against the first argument, or nothing if there is no error to show.
std::string plot_of(const merged_row& row);

}  // namespace sheaf::verify
