// NVIDIA's run-time compiler. It needs no driver. All of these throw device_error if it is absent.
#pragma once

#include <string>
#include <vector>

namespace sheaf::detail::nvrtc {

std::string version();

/// Machine code, or PTX for a GPU that is newer than the compiler. Throws compile_error.
std::string compile(const std::string& text, std::vector<std::string> options, int capability);

}  // namespace sheaf::detail::nvrtc
