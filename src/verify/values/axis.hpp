#pragma once

#include <algorithm>
#include <cmath>

#include "scalar.hpp"

namespace sheaf::verify {

/// A place from −1 to 1 for any input. Functions do most near 1, so that has the most room, and
/// there is still some for each end of the exponents.
inline double axis_position(double input) {
  if (std::isnan(input)) return 1;
  const auto squeeze = [](double exponent) { return exponent / (std::fabs(exponent) + 16); };
  constexpr double widest = 1075;
  const double exponent = std::clamp(std::log2(std::fabs(input)), -widest, widest);
  return std::copysign((1 + (squeeze(exponent) / squeeze(widest))) / 2, input);
}

}  // namespace sheaf::verify
