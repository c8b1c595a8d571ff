#pragma once

#include "builtin.hpp"

namespace sheaf::verify {

struct signature {
  std::vector<scalar> results;
  std::vector<scalar> parameters;

  friend bool operator==(const signature&, const signature&) = default;
};

signature signature_of(const builtin& row, scalar type);

struct typed_row {
  const builtin* row;
  scalar type;
};

/// In the table's order. An empty list means all. Throws std::invalid_argument, with the known
/// names, for an unknown one or for a function that has none of the types.
std::vector<typed_row> look_up(const std::vector<std::string>& functions,
                               const std::vector<std::string>& types);

}  // namespace sheaf::verify
