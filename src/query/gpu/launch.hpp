#pragma once

#include "../../arith/arith.hpp"

namespace sheaf::detail {

#include "kernels/launch.h"

}  // namespace sheaf::detail
