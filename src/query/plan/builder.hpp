// The rules of types: what each operation means for its operands, in steps.
#pragma once

#include <span>
#include <utility>

#include "program.hpp"

namespace sheaf::detail {

/// Its functions take and return the numbers of steps.
class builder {
 public:
  explicit builder(program& steps) : steps_(steps) {}

  const data_type& type(int number) const { return steps_[number].type; }
  int input(int place, const data_type& of) {
    return steps_.add({.does = op::input, .type = of, .place = place});
  }
  int constant(const data_type& of, scalar value);
  int emit(op does, data_type of, int a, int b = no_step, int c = no_step);

  int arithmetic(op does, int a, int b);
  int compare(op does, int a, int b);
  /// `compare(does, b, a)`.
  int compare_reversed(op does, int a, int b);
  int logic(op does, int a, int b);
  int negation(int a) { return compare(op::equal, boolean(a), constant(type_of("b"), {0})); }
  int is_null(int a) { return emit(op::is_null, type_of("b"), a); }
  int choose(int condition, int a, int b);
  /// Null where the condition isn't true.
  int only_if(int condition, int a) {
    return choose(condition, a, constant(type(a), {.null = true}));
  }
  int negate(int a);
  int abs(int a);
  int floor(int a);
  int real(int a);
  int boolean(int a);
  /// Throws unless it is an instant whose year is known.
  void expect_calendar(int a) const;
  int date_part(op does, int a);
  int cast(int a, const data_type& to);
  int is_in(int a, std::span<const expr> members);

  /// Throws std::invalid_argument, which names the expression and these operands' types.
  [[noreturn]] void mismatch(int a, int b = no_step) const;

  /// What the next steps are part of, and in which rows their values are used.
  std::optional<expr> origin;
  int guard = no_step;

 private:
  int whole(wide value);
  /// A null literal as a null of that type.
  int typed(int a, const data_type& like);
  int scaled(int a, wide factor);
  /// Both as values of one type, which may have more room than any that users see.
  std::pair<int, int> unified(int a, int b);
  data_type common_type(int a, int b) const;
  data_type integer_type(int a, int b) const;
  int time_arithmetic(op does, int a, int b);
  int rescale(int a, wide from_unit, wide to_unit, op rounding, const data_type& to);

  program& steps_;
};

}  // namespace sheaf::detail
