#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace sheaf::verify {

template <class... Parts>
[[noreturn]] void reject(fmt::format_string<Parts...> text, Parts&&... parts) {
  throw std::invalid_argument("sheaf verify: " + fmt::format(text, std::forward<Parts>(parts)...));
}

}  // namespace sheaf::verify
