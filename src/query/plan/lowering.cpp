#include "lowering.hpp"

#include <chrono>

namespace sheaf::detail {

// NOLINTBEGIN(misc-no-recursion): expr::max_depth bounds it.
int lowering::lower(const expr& of) {
  const std::pair key{&of.node(), build.guard};
  const auto found = known_.find(key);
  return found != known_.end() ? found->second : known_[key] = lower_new(of);
}

int lowering::lower_new(const expr& of) {
  const expr_node& node = of.node();
  if (node.is_literal()) return build.constant(node.type, node.value);
  if (node.aggregates || node.operation == "col") return leaf_(of);
  if (node.operation == "when") return lower_when(of);
  if (const int test = lower_year_test(of); test != no_step) return test;

  const int a = lower(node.operands[0]);
  const bool binary = node.operands.size() == 2 && node.operation != "is_in";
  const int b = binary ? lower(node.operands[1]) : no_step;
  build.origin = of;
  return binary ? lower_binary(node.operation, a, b) : lower_unary(node, a);
}

int lowering::lower_when(const expr& of) {
  const std::vector<expr>& operands = of.node().operands;
  const int asked = lower(operands[0]);
  build.origin = of;
  const int condition = build.boolean(asked);
  const int outer = build.guard;
  const int yes = build.constant(type_of("b"), {1});
  const int no = build.constant(type_of("b"), {0});
  const int reached = outer != no_step ? outer : yes;

  build.guard = build.emit(op::choose, type_of("b"), condition, reached, no);
  const int a = lower(operands[1]);
  build.guard = build.emit(op::choose, type_of("b"), condition, no, reached);
  const int b = lower(operands[2]);
  build.guard = outer;
  build.origin = of;
  return build.choose(condition, a, b);
}

/// A comparison of an instant's year with a literal is one of the instant with that year's ends,
/// which needs no calendar. Gives no step for anything else.
int lowering::lower_year_test(const expr& of) {
  const expr_node& node = of.node();
  const std::string_view name = node.operation;
  if (name.find_first_of("<=>") == std::string_view::npos) return no_step;
  const expr_node& left = node.operands[0].node();
  const expr_node& right = node.operands[1].node();
  // Between these years, any type's ticks fit 64 bits.
  if (left.operation != "year" || !right.is_literal() || right.type.is != kind::integer ||
      right.value.whole < 1700 || right.value.whole > 2200) {
    return no_step;
  }
  const int instant = lower(left.operands[0]);
  build.origin = node.operands[0];
  build.expect_calendar(instant);
  const auto start = [&](int later) {
    const std::chrono::sys_days day(std::chrono::year(static_cast<int>(right.value.whole) + later) /
                                    1 / 1);
    const std::int64_t per_day = nanoseconds_per_day / build.type(instant).tick;
    return build.constant(type_of("l"), {wide{day.time_since_epoch().count()} * per_day});
  };
  const auto before = [&](int later) {
    return build.emit(op::less, type_of("b"), instant, start(later));
  };
  const auto from = [&](int later) {
    return build.emit(op::less_equal, type_of("b"), start(later), instant);
  };
  if (name == "<" || name == "<=") return before(name == "<" ? 0 : 1);
  if (name == ">" || name == ">=") return from(name == ">" ? 1 : 0);
  const int begun = from(0);
  const int within = build.logic(op::both, begun, before(1));
  return name == "==" ? within : build.negation(within);
}
// NOLINTEND(misc-no-recursion)

int lowering::lower_binary(std::string_view name, int a, int b) {
  if (name == "+") return build.arithmetic(op::add, a, b);
  if (name == "-") return build.arithmetic(op::subtract, a, b);
  if (name == "*") return build.arithmetic(op::multiply, a, b);
  if (name == "/") return build.arithmetic(op::divide, a, b);
  if (name == "//") return build.arithmetic(op::floor_divide, a, b);
  if (name == "%") return build.arithmetic(op::modulo, a, b);
  if (name == "==") return build.compare(op::equal, a, b);
  if (name == "!=") return build.negation(build.compare(op::equal, a, b));
  if (name == "<") return build.compare(op::less, a, b);
  if (name == "<=") return build.compare(op::less_equal, a, b);
  if (name == ">") return build.compare_reversed(op::less, a, b);
  if (name == ">=") return build.compare_reversed(op::less_equal, a, b);
  if (name == "&") return build.logic(op::both, a, b);
  if (name == "|") return build.logic(op::either, a, b);
  return build.choose(build.is_null(a), b, a);
}

int lowering::lower_unary(const expr_node& node, int a) {
  const std::string_view name = node.operation;
  if (name == "~") return build.negation(a);
  if (name == "negate") return build.negate(a);
  if (name == "abs") return build.abs(a);
  if (name == "sqrt") return build.emit(op::sqrt, type_of("g"), build.real(a));
  if (name == "floor") return build.floor(a);
  if (name == "year") return build.date_part(op::year, a);
  if (name == "month") return build.date_part(op::month, a);
  if (name == "is_null") return build.is_null(a);
  if (name == "cast") return build.cast(a, node.type);
  return build.is_in(a, std::span(node.operands).subspan(1));
}

}  // namespace sheaf::detail
