#pragma once

#include "device.hpp"

namespace sheaf::detail::jit {

/// Throw device_error with the reason if there is no such device.
std::unique_ptr<device> open_opencl(int ordinal);
std::unique_ptr<device> open_cuda(int ordinal);

}  // namespace sheaf::detail::jit
