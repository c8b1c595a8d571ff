#pragma once

#include "evaluation.hpp"

namespace sheaf::verify {

/// PoCL compiles a kernel once more for 2^16 items and up.
constexpr std::size_t batch_size = 512 * batch_step;

/// One for each of a subject's widths.
using tallies = std::vector<tally>;

/// Runs and judges the inputs at each width. Given and special ones visit every lane.
void check_batch(const subject& function, const launcher& launch, std::vector<point> inputs,
                 stage when, tallies& into, std::int64_t patience);

}  // namespace sheaf::verify
