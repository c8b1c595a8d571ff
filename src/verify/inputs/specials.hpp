#pragma once

#include "value_set.hpp"

namespace sheaf::verify {

/// Where functions go wrong: zeros, subnormals, ties, poles, thresholds and the domain's ends. An
/// argument that is `alone` gets thousands more, because nothing multiplies them.
std::vector<bits> special_values(const value_set& set, bool alone);

}  // namespace sheaf::verify
