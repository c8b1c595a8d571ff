#pragma once

#include "../inputs/value_set.hpp"
#include "../table/builtin.hpp"

namespace sheaf::verify {

/// One function on one type, and all that decides whether its results are right.
struct subject {
  std::string name{};
  scalar type = scalar::f32;
  std::vector<int> widths{};
  std::vector<value_set> parameters{};
  std::vector<scalar> results{};
  std::vector<formula> formulas{};

  verify::measure measure = verify::measure::rounded;
  double limit = 0;
  std::function<wide(const call&, wide expected)> tolerance{};
  verify::quirks quirks{};
  standard rules = standard::opencl;
  bool flushes = false;

  spelling text{};
  /// Why it can't run, if so.
  std::string skip{};
  /// The only inputs to try, if any.
  std::vector<point> given{};
  /// The words of a command that runs it, or none.
  std::vector<std::string> command{};

  call call_of(const point& input) const {
    call at{.raw = input, .type = type, .width = widths[0], .rules = rules, .flushes = flushes};
    for (std::size_t k = 0; k < parameters.size(); ++k) {
      at.values[k] = value_of(parameters[k].type, input[k]);
    }
    return at;
  }
};

}  // namespace sheaf::verify
