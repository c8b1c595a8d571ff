// Walks an expression, and has a builder make its steps.
#pragma once

#include <functional>
#include <map>

#include "builder.hpp"

namespace sheaf::detail {

class lowering {
 public:
  /// `leaf` makes the step for a column or an aggregate.
  lowering(program& steps, std::function<int(const expr&)> leaf)
      : build(steps), leaf_(std::move(leaf)) {}

  int lower(const expr& of);

  builder build;

 private:
  int lower_new(const expr& of);
  int lower_when(const expr& of);
  int lower_year_test(const expr& of);
  int lower_binary(std::string_view name, int a, int b);
  int lower_unary(const expr_node& node, int a);

  std::function<int(const expr&)> leaf_;
  /// By node and guard, so that a shared operand is walked once.
  std::map<std::pair<const expr_node*, int>, int> known_;
};

}  // namespace sheaf::detail
