#pragma once

#include <sheaf/index/annotations.hpp>

#include <array>
#include <cstdio>
#include <stdexcept>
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
  // A std::string here would be a tenth of the time to compile a small program.
  std::array<char, 512> message{};
  std::size_t used = 0;
  const auto print = [&](const char* format, auto part) {
    if (used < message.size())
      used += std::snprintf(&message[used], message.size() - used, format, part);
  };
  const auto append = [&]<class T>(T part) {
    if constexpr (std::is_signed_v<T>) {
      print("%lld", static_cast<long long>(part));
    } else if constexpr (std::is_integral_v<T>) {
      print("%llu", static_cast<unsigned long long>(part));
    } else {
      print("%s", static_cast<const char*>(part));
    }
  };
  (append(parts), ...);
  throw std::invalid_argument(message.data());
#endif
}

}  // namespace sheaf::detail
