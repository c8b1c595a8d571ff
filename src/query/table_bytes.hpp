// A result as bytes, for Python's pickle.
#pragma once

#include <sheaf/columns/table.hpp>

namespace sheaf::detail {

std::string table_to_bytes(const table& result);
/// Throws std::invalid_argument for bytes of another form.
table table_from_bytes(std::string_view bytes);

}  // namespace sheaf::detail
