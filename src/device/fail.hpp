#pragma once

#include <fmt/core.h>
#include <sheaf/device/error.hpp>

#include <utility>

namespace sheaf::detail {

template <class... Parts>
[[noreturn]] void fail(fmt::format_string<Parts...> text, Parts&&... parts) {
  throw device_error(fmt::format(text, std::forward<Parts>(parts)...));
}

}  // namespace sheaf::detail
