#pragma once

#include <string_view>

#include "formula.hpp"

namespace sheaf::verify {

/// SLEEF's vector function of that name in double precision, or null.
decltype(formula::sweep) vector_sweep(std::string_view function);

}  // namespace sheaf::verify
