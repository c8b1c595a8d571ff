#pragma once

#include <sheaf/query/expr.hpp>

#include <set>

#include "../columns/data_type.hpp"

namespace sheaf::detail {

/// A value of any type, in the member that its type uses.
struct scalar {
  wide whole = 0;
  double real = 0;
  std::string bytes{};
  bool null = false;
};

struct expr_node {
  bool is_literal() const { return operation == "literal"; }

  std::string operation;
  std::vector<expr> operands{};
  /// A column's name, or the type of a cast.
  std::string argument{};
  bool aggregates = false;
  int depth = 1;
  data_type type{};
  scalar value{};
};

/// What errors call an expression that a step came from.
inline std::string name_of(const std::optional<expr>& origin) {
  return origin ? origin->to_string() : "count_rows()";
}

/// Collects the columns that expressions read, and walks a shared operand once.
class column_finder {
 public:
  void visit(const expr& of);

  std::set<std::string> names;

 private:
  std::set<const expr_node*> seen_;
};

expr make_literal(data_type type, scalar value);
std::string to_string(const data_type& type, const scalar& value);

}  // namespace sheaf::detail
