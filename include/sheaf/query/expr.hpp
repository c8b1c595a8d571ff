// Expressions over columns. They are checked against a source's types when a query runs.
#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sheaf {

class expr;

namespace detail {

struct expr_node;

/// The operation of that name, as in docs/queries.md, on these operands.
expr apply(std::string_view operation, std::vector<expr> operands, std::string_view argument = "");
/// A whole number in decimal digits, as a value of an Arrow format.
expr whole_literal(std::string_view digits, std::string_view format);
expr text_literal(std::string_view bytes, std::string_view format);

}  // namespace detail

class expr {
 public:
  /// Deeper expressions throw std::invalid_argument.
  static constexpr int max_depth = 1000;

  explicit expr(std::shared_ptr<const detail::expr_node> node) : node_(std::move(node)) {}

  // Literals.
  template <std::integral T>
  expr(T value)
      : expr(detail::whole_literal(std::to_string(value), std::same_as<T, bool> ? "b" : "")) {}
  expr(double value);
  expr(const char* text) : expr(detail::text_literal(text, "u")) {}
  expr(const std::string& text) : expr(detail::text_literal(text, "u")) {}
  expr(std::chrono::year_month_day date);
  expr(std::nullopt_t) : expr(detail::whole_literal("0", "n")) {}

  expr abs() const { return detail::apply("abs", {*this}); }
  expr sqrt() const { return detail::apply("sqrt", {*this}); }
  expr floor() const { return detail::apply("floor", {*this}); }
  expr year() const { return detail::apply("year", {*this}); }
  expr month() const { return detail::apply("month", {*this}); }
  expr is_null() const { return detail::apply("is_null", {*this}); }
  expr fill_null(const expr& value) const { return detail::apply("fill_null", {*this, value}); }
  /// To a type such as "int32", "float64", "date" or "decimal(15, 2)".
  expr cast(std::string_view type) const { return detail::apply("cast", {*this}, type); }
  expr is_in(std::vector<expr> literals) const {
    literals.insert(literals.begin(), *this);
    return detail::apply("is_in", std::move(literals));
  }

  // Aggregates, which skip nulls.
  expr count() const { return detail::apply("count", {*this}); }
  expr sum() const { return detail::apply("sum", {*this}); }
  expr mean() const { return detail::apply("mean", {*this}); }
  expr min() const { return detail::apply("min", {*this}); }
  expr max() const { return detail::apply("max", {*this}); }
  expr nanmin() const { return detail::apply("nanmin", {*this}); }
  expr nanmax() const { return detail::apply("nanmax", {*this}); }
  expr var(int ddof = 1) const { return detail::apply("var", {*this, ddof}); }
  expr std(int ddof = 1) const { return detail::apply("std", {*this, ddof}); }
  expr cov(const expr& other, int ddof = 1) const {
    return detail::apply("cov", {*this, other, ddof});
  }
  expr corr(const expr& other) const { return detail::apply("corr", {*this, other}); }
  expr any() const { return detail::apply("any", {*this}); }
  expr all() const { return detail::apply("all", {*this}); }
  expr n_unique() const { return detail::apply("n_unique", {*this}); }

  // clang-format off
  friend expr operator+(const expr& a, const expr& b) { return detail::apply("+", {a, b}); }
  friend expr operator-(const expr& a, const expr& b) { return detail::apply("-", {a, b}); }
  friend expr operator*(const expr& a, const expr& b) { return detail::apply("*", {a, b}); }
  friend expr operator/(const expr& a, const expr& b) { return detail::apply("/", {a, b}); }
  friend expr operator%(const expr& a, const expr& b) { return detail::apply("%", {a, b}); }
  friend expr operator==(const expr& a, const expr& b) { return detail::apply("==", {a, b}); }
  friend expr operator!=(const expr& a, const expr& b) { return detail::apply("!=", {a, b}); }
  friend expr operator<(const expr& a, const expr& b) { return detail::apply("<", {a, b}); }
  friend expr operator<=(const expr& a, const expr& b) { return detail::apply("<=", {a, b}); }
  friend expr operator>(const expr& a, const expr& b) { return detail::apply(">", {a, b}); }
  friend expr operator>=(const expr& a, const expr& b) { return detail::apply(">=", {a, b}); }
  friend expr operator&(const expr& a, const expr& b) { return detail::apply("&", {a, b}); }
  friend expr operator|(const expr& a, const expr& b) { return detail::apply("|", {a, b}); }
  friend expr operator~(const expr& a) { return detail::apply("~", {a}); }
  friend expr operator-(const expr& a) { return detail::apply("negate", {a}); }
  // clang-format on

  std::string to_string() const;
  const detail::expr_node& node() const { return *node_; }

 private:
  std::shared_ptr<const detail::expr_node> node_;
};

inline expr col(std::string_view name) { return detail::apply("col", {}, name); }
/// The aggregate that counts rows.
inline expr count_rows() { return detail::apply("count_rows", {}); }
/// An exact literal, such as `decimal("0.05")`.
expr decimal(std::string_view text);
/// Rounds down, as Python's `//` does.
inline expr floor_divide(const expr& a, const expr& b) { return detail::apply("//", {a, b}); }

/// `when(condition).then(a).otherwise(b)`. A null condition counts as false.
class when {
 public:
  struct branch {
    expr otherwise(const expr& other) const {
      return detail::apply("when", {condition, value, other});
    }
    expr condition;
    expr value;
  };

  explicit when(expr condition) : condition_(std::move(condition)) {}
  branch then(expr value) const { return {condition_, std::move(value)}; }

 private:
  expr condition_;
};

}  // namespace sheaf
