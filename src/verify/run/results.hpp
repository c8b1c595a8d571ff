// Turns what was measured into a report's rows.
#pragma once

#include "stages.hpp"

namespace sheaf::verify {

/// The options that choose the random inputs.
std::vector<std::string> words_to_draw(const options& how);

/// The shell command that checks what `words` name, on the same device and compiled alike.
std::string command_for(const std::vector<std::string>& words, const options& how);

/// A row for each width, of a subject that didn't run.
std::vector<result> unmeasured(const subject& function, status state, const std::string& reason);

/// It runs each failing input again, to find the shortest command that shows the failure.
std::vector<result> results_of(const subject& function, const measurement& measured,
                               const launcher& launch, const options& how);

/// The row of a width that broke the device.
result result_of(const subject& function, const breakdown& broken, const options& how);

}  // namespace sheaf::verify
