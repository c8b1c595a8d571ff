#pragma once

#include <sheaf/index/annotations.hpp>

#include <stdexcept>
#include <string>
#include <type_traits>

namespace sheaf::detail {

/// Throws std::invalid_argument with the parts, which are text and integers, as its message.
/// Device code has no exceptions, and traps.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] SHEAF_FN void refuse([[maybe_unused]] Parts... parts) {
#if defined(__CUDA_ARCH__)
  __trap();
  __builtin_unreachable();
#else
  std::string message;
  const auto append = [&message](auto part) {
    if constexpr (std::is_integral_v<decltype(part)>) {
      message += std::to_string(part);
    } else {
      message += part;
    }
  };
  (append(parts), ...);
  throw std::invalid_argument(message);
#endif
}

}  // namespace sheaf::detail
