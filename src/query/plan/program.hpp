// Expressions, lowered to a list of typed steps on vectors.
#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "../expr_node.hpp"

namespace sheaf::detail {

enum class op : std::uint8_t {
  input,
  constant,
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  truncating_divide,
  modulo,
  abs,
  sqrt,
  floor,
  to_real,
  to_whole,
  to_float32,
  /// The same whole number as another type, which it must fit.
  retype,
  less,
  less_equal,
  equal,
  both,
  either,
  is_null,
  choose,
  is_in,
  year,
  month,
};

inline constexpr int no_step = -1;

struct step {
  op does;
  data_type type;
  std::array<int, 3> in{no_step, no_step, no_step};
  /// Which input, for an `input`.
  int place = 0;
  /// A constant's value, or the sorted members for `is_in`.
  std::vector<scalar> values{};
  /// A step that is true in the rows whose value is used. An overflow elsewhere is no error.
  int guard = no_step;
  /// What it is part of, for errors.
  std::optional<expr> origin{};
};

inline bool can_overflow(op does, const data_type& result) {
  return result.held() == held_as::whole &&
         ((does >= op::add && does <= op::modulo) || does == op::to_whole || does == op::retype);
}

/// The same step in a program where step k has `numbers[k]`.
step renumbered(step one, std::span<const int> numbers);

/// A step's operands come before it.
class program {
 public:
  /// Returns its number, which is that of an equal step if there is one.
  int add(step made);

  const step& operator[](int number) const { return steps_[number]; }
  int size() const { return static_cast<int>(steps_.size()); }
  /// A line for each step. `inputs` names the inputs.
  std::string describe(const std::vector<std::string>& inputs) const;

 private:
  std::string describe(const step& one) const;

  std::vector<step> steps_;
  std::map<std::string, int> known_;
};

}  // namespace sheaf::detail
