#include <algorithm>
#include <array>

#include "../columns/reject.hpp"
#include "../columns/table_data.hpp"
#include "expr_node.hpp"

namespace sheaf {
namespace detail {
namespace {

struct signature {
  /// Separated by spaces.
  std::string_view names;
  std::size_t operands;
  bool aggregates = false;
};

constexpr std::array<signature, 8> signatures{{
    {" col ", 0},
    {" abs sqrt floor year month is_null cast ~ negate is_in ", 1},
    {" + - * / // % == != < <= > >= & | fill_null ", 2},
    {" when ", 3},
    {" count_rows ", 0, true},
    {" count sum mean min max nanmin nanmax any all n_unique ", 1, true},
    {" var std corr ", 2, true},
    {" cov ", 3, true},
}};

wide parse_digits(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string_view::npos) {
    reject("'{}' is not a number", text);
  }
  wide value = 0;
  for (const char digit : digits) {
    if (value >= power_of_ten(most_decimal_digits - 1)) {
      reject("a literal has more than {} digits", most_decimal_digits);
    }
    value = (10 * value) + (digit - '0');
  }
  return text.starts_with('-') ? -value : value;
}

// Shared operands could make the text grow without bound, so it stops when it is long.
void describe(const expr_node& node, std::string& out) {                // NOLINT(misc-no-recursion)
  const auto list = [&](std::size_t first, std::string_view between) {  // NOLINT(misc-no-recursion)
    out += '(';
    for (std::size_t k = first; k < node.operands.size() && out.size() < 400; ++k) {
      if (k > first) out += between;
      describe(node.operands[k].node(), out);
    }
    out += out.size() < 400 ? node.argument + ')' : "...)";
  };
  if (node.is_literal()) {
    out += to_string(node.type, node.value);
  } else if (node.operation == "col") {
    out += node.argument;
  } else if (node.operation.size() <= 2 && node.operands.size() == 2) {
    list(0, ' ' + node.operation + ' ');
  } else if (node.operands.empty() || node.operation == "when" || node.operation == "~") {
    out += node.operation;
    list(0, ", ");
  } else if (out.size() < 400) {
    describe(node.operands[0].node(), out);
    out += '.' + node.operation;
    list(1, ", ");
  }
}

}  // namespace

expr apply(std::string_view operation, std::vector<expr> operands, std::string_view argument) {
  const std::string word = fmt::format(" {} ", operation);
  const auto* form = std::ranges::find_if(signatures, [&](const signature& one) {
    return one.names.find(word) != std::string_view::npos;
  });
  if (form == signatures.end() ||
      (operation == "is_in" ? operands.empty() : operands.size() != form->operands)) {
    reject("there is no operation '{}' with {} operands", operation, operands.size());
  }
  expr_node made{std::string(operation), std::move(operands), std::string(argument),
                 form->aggregates};
  for (const expr& operand : made.operands)
    made.depth = std::max(made.depth, operand.node().depth + 1);
  if (made.depth > expr::max_depth)
    reject("an expression is nested more than {} deep", expr::max_depth);
  if (operation == "cast") made.type = data_type::from_name(argument);
  return expr(std::make_shared<expr_node>(std::move(made)));
}

void column_finder::visit(const expr& of) {  // NOLINT(misc-no-recursion): max_depth bounds it.
  const expr_node& node = of.node();
  if (node.operation == "col") names.insert(node.argument);
  if (node.operands.empty() || !seen_.insert(&node).second) return;
  for (const expr& operand : node.operands) visit(operand);
}

expr make_literal(data_type type, scalar value) {
  value.null = type.is == kind::null;
  if (value.whole < type.least || value.whole > type.most) {
    reject("the literal {} does not fit {}", value.whole, type.name());
  }
  return expr(std::make_shared<expr_node>(
      expr_node{.operation = "literal", .type = std::move(type), .value = std::move(value)}));
}

expr whole_literal(std::string_view digits, std::string_view format) {
  const wide value = parse_digits(digits);
  if (format.empty()) format = value > INT64_MAX ? "L" : "l";
  if (format.size() == 1 && (value < INT64_MIN || value > UINT64_MAX)) format = "d:38,0";
  const std::optional<data_type> type = data_type::from_format(format);
  if (!type || type->held() != held_as::whole)
    reject("a literal can't have the format '{}'", format);
  return make_literal(*type, {value});
}

expr text_literal(std::string_view bytes, std::string_view format) {
  return make_literal(type_of(format == "u" ? "u" : "z"), {.bytes = std::string(bytes)});
}

std::string to_string(const data_type& type, const scalar& value) {
  if (value.null) return "null";
  if (type.held() == held_as::text) return fmt::format("{:?}", value.bytes);
  return type.held() == held_as::real ? fmt::format("{:#}", value.real)
                                      : whole_to_string(type, value.whole);
}

}  // namespace detail

expr::expr(double value) : expr(detail::make_literal(detail::type_of("g"), {.real = value})) {}

expr::expr(std::chrono::year_month_day date)
    : expr(detail::make_literal(detail::type_of("tdD"),
                                {std::chrono::sys_days(date).time_since_epoch().count()})) {
  if (!date.ok()) detail::reject("a date literal is not a day of the calendar");
}

std::string expr::to_string() const {
  std::string text;
  detail::describe(node(), text);
  return text;
}

expr decimal(std::string_view text) {
  std::string digits(text);
  const std::size_t point = digits.find('.');
  const std::size_t scale = point != std::string::npos ? digits.erase(point, 1).size() - point : 0;
  return detail::whole_literal(digits, fmt::format("d:38,{}", scale));
}

}  // namespace sheaf
