#pragma once

#include <fmt/format.h>

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace sheaf::detail {

template <class Error = std::invalid_argument, class... Parts>
[[noreturn]] void reject(fmt::format_string<Parts...> text, Parts&&... parts) {
  throw Error("sheaf: " + fmt::format(text, std::forward<Parts>(parts)...));
}

/// The place of the one column with this name. Otherwise it throws, and suggests near names.
std::size_t find_column(std::span<const std::string> names, std::string_view name);

}  // namespace sheaf::detail
