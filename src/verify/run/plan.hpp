// Turns a request into subjects, and refuses a bad one before anything runs.
#pragma once

#include "target.hpp"

namespace sheaf::verify {

void check_options(const options& how);

std::vector<subject> plan(const builtins& chosen, const options& how, const target& on);
std::vector<subject> plan(const description& own, const options& how, const target& on);

}  // namespace sheaf::verify
