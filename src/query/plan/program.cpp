#include "program.hpp"

#include <algorithm>

#include "../../columns/reject.hpp"

namespace sheaf::detail {
namespace {

/// Each step takes a vector of memory on each thread.
constexpr int most_steps = 20'000;

constexpr std::array names{"input",    "constant",   "add",          "subtract",
                           "multiply", "divide",     "floor_divide", "truncating_divide",
                           "modulo",   "abs",        "sqrt",         "floor",
                           "to_real",  "to_whole",   "to_float32",   "retype",
                           "less",     "less_equal", "equal",        "both",
                           "either",   "is_null",    "choose",       "is_in",
                           "year",     "month"};

}  // namespace

step renumbered(step one, std::span<const int> numbers) {
  const auto renumber = [numbers](int& operand) {
    operand = operand != no_step ? numbers[operand] : no_step;
  };
  std::ranges::for_each(one.in, renumber);
  renumber(one.guard);
  return one;
}

int program::add(step made) {
  std::string key;
  const auto append = [&key](const auto& part) {
    key.append(reinterpret_cast<const char*>(&part), sizeof part);
  };
  append(made.in);
  append(made.guard);
  append(made.place);
  append(made.does);
  append(made.type.most);
  key.append(made.type.format).push_back('\0');
  for (const scalar& value : made.values) {
    append(value.whole);
    append(value.real);
    append(value.null);
    append(value.bytes.size());
    key += value.bytes;
  }
  const auto [found, fresh] = known_.try_emplace(std::move(key), size());
  steps_.reserve(8);
  if (fresh) steps_.push_back(std::move(made));
  if (size() > most_steps) reject("the query has more than {} operations", most_steps);
  return found->second;
}

std::string program::describe(const step& one) const {
  if (one.does == op::constant) return to_string(one.type, one.values[0]);
  std::string text = names.at(static_cast<std::size_t>(one.does));
  for (const int operand : one.in) {
    if (operand != no_step) text += fmt::format(" ${}", operand);
  }
  for (const scalar& member : one.values) text += ' ' + to_string(steps_[one.in[0]].type, member);
  return one.guard != no_step ? fmt::format("{} if ${}", text, one.guard) : text;
}

std::string program::describe(const std::vector<std::string>& inputs) const {
  std::string text;
  for (int k = 0; k < size(); ++k) {
    const step& one = steps_[k];
    text += fmt::format("  ${}: {} = {}\n", k, one.type.name(),
                        one.does == op::input ? inputs[one.place] : describe(one));
  }
  return text;
}

}  // namespace sheaf::detail
