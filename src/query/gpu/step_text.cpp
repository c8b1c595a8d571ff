#include "step_text.hpp"

#include <algorithm>

#include "launch.hpp"

namespace sheaf::detail {
namespace {

std::string both(const std::string& a, const std::string& b) {
  if (a == "true" || a == b) return b;
  return b == "true" ? a : fmt::format("{} && {}", a, b);
}

std::string truth(const std::string& condition) {
  return fmt::format("sheaf_narrow({})", condition);
}

std::string whole_text(wide value) {
  return fmt::format("sheaf_words({:#x}UL, {:#x}UL)", static_cast<std::uint64_t>(value),
                     static_cast<std::uint64_t>(value >> 64));
}

std::string stored_type(const device_input& one) {
  if (one.is_flag()) return "sheaf_u32";
  if (one.type.is == kind::real) return one.type.bytes == 4 ? "sheaf_u32" : "double";
  if (one.type.bytes == 16) return "sheaf_whole";
  return fmt::format("sheaf_{}{}", one.type.least < 0 ? 'i' : 'u', 8 * one.type.bytes);
}

/// The words that say where an input's values are, or from 2 on its validity.
std::string place_of(int input, int first) {
  return fmt::format("{}, {}", word_list::at((input * word_list::per_input) + first),
                     word_list::at((input * word_list::per_input) + first + 1));
}

std::string real_operation(op does, const std::string& a, const std::string& b) {
  switch (does) {
    case op::add:
      return fmt::format("{} + {}", a, b);
    case op::subtract:
      return fmt::format("{} - {}", a, b);
    case op::multiply:
      return fmt::format("{} * {}", a, b);
    case op::divide:
      return fmt::format("{} / {}", a, b);
    case op::abs:
      return fmt::format("fabs({})", a);
    case op::sqrt:
      return fmt::format("sqrt({})", a);
    case op::floor:
      return fmt::format("floor({})", a);
    case op::to_float32:
      return fmt::format("sheaf_to_float({}, &reason)", a);
    case op::to_whole:
      return fmt::format("sheaf_truncated({}, &reason)", a);
    case op::less:
      return truth(fmt::format("{} < {}", a, b));
    case op::less_equal:
      return truth(fmt::format("{} <= {}", a, b));
    case op::equal:
      return truth(fmt::format("{} == {}", a, b));
    default:
      return a;
  }
}

std::string whole_operation(op does, const std::string& a, const std::string& b) {
  switch (does) {
    case op::add:
      return fmt::format("sheaf_add({}, {}, &reason)", a, b);
    case op::subtract:
      return fmt::format("sheaf_subtract({}, {}, &reason)", a, b);
    case op::multiply:
      return fmt::format("sheaf_multiply({}, {}, &reason)", a, b);
    case op::floor_divide:
    case op::truncating_divide:
      return fmt::format("sheaf_quotient({}, {}, {}, &reason)", a, b, does == op::floor_divide);
    case op::modulo:
      return fmt::format("sheaf_modulo({}, {}, &reason)", a, b);
    case op::to_real:
      return fmt::format("sheaf_rounded({}, &reason)", a);
    case op::year:
    case op::month:
      return fmt::format("sheaf_date_part({}, {})", a, does == op::year);
    case op::less:
      return truth(fmt::format("sheaf_less({}, {})", a, b));
    case op::less_equal:
      return truth(fmt::format("!sheaf_less({}, {})", b, a));
    case op::equal:
      return truth(fmt::format("sheaf_equal({}, {})", a, b));
    default:
      return a;
  }
}

}  // namespace

std::string word_list::at(std::size_t place) {
  return place < sheaf_near_words ? fmt::format("given->words[{}]", place)
                                  : fmt::format("far_words[{}]", place - sheaf_near_words);
}

std::string word_list::add(std::uint64_t word) {
  words_.push_back(word);
  return at(words_.size() - 1);
}

std::string word_list::add_real(double value) {
  return fmt::format("sheaf_bits_double({})", add(sheaf_double_bits(value)));
}

std::string word_list::add_members(std::span<const wide> members) {
  references_.push_back(words_.size());
  const std::string first = add(members_.size());
  for (const wide one : members) {
    members_.insert(members_.end(),
                    {static_cast<std::uint64_t>(one), static_cast<std::uint64_t>(one >> 64)});
  }
  return fmt::format("far_words + {}, {}", first, add(members.size()));
}

std::vector<std::uint64_t> word_list::all() const {
  std::vector<std::uint64_t> made = words_;
  made.resize(std::max<std::size_t>(made.size(), sheaf_near_words));
  for (const std::size_t place : references_) made[place] += made.size() - sheaf_near_words;
  made.insert(made.end(), members_.begin(), members_.end());
  return made;
}

step_writer::step_writer(const device_plan& planned, const input_form& form, bool broad)
    : words(planned.inputs.size()), planned_(planned), form_(form), broad_(broad) {}

std::string step_writer::loader() const {
  std::string members = planned_.inputs.empty() ? "  int nothing;\n" : "";
  std::string loads = planned_.inputs.empty() ? "  made.nothing = 0;\n" : "";
  for (int k = 0; k < std::ssize(planned_.inputs); ++k) {
    const device_input& one = planned_.inputs[k];
    members += fmt::format("  {} in{};\n", stored_type(one), k);
    const std::string place =
        one.is_flag() || form_.strided
            ? place_of(k, 0)
            : fmt::format("{}, {}", word_list::at(k * word_list::per_input), one.staged_bytes());
    loads +=
        one.is_flag()
            ? fmt::format("  made.in{} = sheaf_flag_byte(base, {}, row);\n", k, place)
            : fmt::format("  made.in{} = *(SHEAF_GLOBAL const {}*)sheaf_place(base, {}, row);\n", k,
                          stored_type(one), place);
    if (!form_.nullable[k]) continue;
    members += fmt::format("  sheaf_u32 valid{};\n", k);
    loads += fmt::format("  made.valid{} = sheaf_flag_byte(base, {}, row);\n", k, place_of(k, 2));
  }
  return fmt::format(
      "typedef struct {{\n{}}} sheaf_row;\n\nSHEAF_OP sheaf_row sheaf_load(SHEAF_LOAD_PARAMETERS) "
      "{{\n"
      "  sheaf_row made;\n{}  return made;\n}}\n",
      members, loads);
}

value_text step_writer::define(held_as held, const std::string& expression,
                               const std::string& valid, const std::string& used) {
  const int number = names_++;
  value_text made{fmt::format("v{}", number)};
  if (valid != "true") {
    made.valid = fmt::format("has{}", number);
    line("const bool {} = {};", made.valid, valid);
  }
  const bool real = held == held_as::real;
  const bool checked = expression.find("&reason") != std::string::npos;
  const std::string counts = both(made.valid, used);
  if (checked) line("reason = 0;");
  line("{} {} = {};", real ? "double" : "sheaf_whole", made.value, expression);
  if (checked) line("if ({}) spill |= reason;", counts);
  if (counts != "true") line("if (!({})) {} = {};", counts, made.value, real ? "0" : truth("0"));
  // PoCL's compiler takes minutes over a long stretch of code that has no branch.
  if (number % 16 == 15) line("if (spill != 0) return spill;");
  return made;
}

value_text step_writer::constant(const step& one) {
  const scalar& value = one.values[0];
  const bool real = one.type.held() == held_as::real;
  if (value.null) return {real ? "0.0" : truth("0"), "false"};
  if (real) return {words.add_real(value.real)};
  const std::string low = words.add(static_cast<std::uint64_t>(value.whole));
  if (!broad_) return {truth(low)};
  return {fmt::format("sheaf_words({}, {})", low,
                      words.add(static_cast<std::uint64_t>(value.whole >> 64)))};
}

value_text step_writer::operand(int number) {
  if (number == no_step) return {};
  return values_[number].value.empty() ? constant((*steps_)[number]) : values_[number];
}

std::string step_writer::within(const data_type& type, const std::string& value) const {
  const wide least = broad_ ? type.least : std::max<wide>(type.least, INT64_MIN);
  const wide most = broad_ ? type.most : std::min<wide>(type.most, INT64_MAX);
  if (!broad_ && least == INT64_MIN && most == INT64_MAX) return value;
  return fmt::format("sheaf_within({}, {}, {}, &reason)", value, whole_text(least),
                     whole_text(most));
}

value_text step_writer::input(int place) {
  const device_input& one = planned_.inputs[place];
  const std::string stored = fmt::format("loaded->in{}", place);
  std::string value = truth(stored);
  if (one.is_flag()) {
    value = truth(fmt::format("sheaf_flag({}, {}, row)", stored, place_of(place, 0)));
  } else if (one.type.is == kind::real) {
    value = one.type.bytes == 4 ? fmt::format("sheaf_from_float({}, &reason)", stored) : stored;
  } else if (one.type.bytes == 16) {
    value = within(one.type, fmt::format("sheaf_fit({}, &reason)", stored));
  } else if (!one.type.is_narrow()) {
    value = fmt::format("sheaf_fit(sheaf_words({}, 0), &reason)", stored);
  }
  return define(one.type.held(), value,
                form_.nullable[place]
                    ? fmt::format("sheaf_flag(loaded->valid{}, {}, row)", place, place_of(place, 2))
                    : "true");
}

/// Three-valued: false in either operand decides `&` even beside a null, and true decides `|`.
value_text step_writer::logic(const step& one) {
  const value_text a = operand(one.in[0]);
  const value_text b = operand(one.in[1]);
  const int decisive = one.does == op::either ? 1 : 0;
  const std::string valid =
      a.may_be_null() || b.may_be_null()
          ? fmt::format("({0} && ({2} || {1}.low == {4})) || ({2} && {3}.low == {4})", a.valid,
                        a.value, b.valid, b.value, decisive)
          : "true";
  return define(held_as::whole,
                truth(fmt::format("{}.low {} {}.low", a.value, "&|"[decisive], b.value)), valid);
}

value_text step_writer::choose(const step& one) {
  const std::string condition = operand(one.in[0]).value + ".low != 0";
  const value_text a = operand(one.in[1]);
  const value_text b = operand(one.in[2]);
  return define(one.type.held(),
                one.type.held() == held_as::real
                    ? fmt::format("{} ? {} : {}", condition, a.value, b.value)
                    : fmt::format("sheaf_choose({}, {}, {})", condition, a.value, b.value),
                a.may_be_null() || b.may_be_null()
                    ? fmt::format("{} ? {} : {}", condition, a.valid, b.valid)
                    : "true");
}

std::string step_writer::is_in(const step& one, const std::string& a) {
  const bool real = (*steps_)[one.in[0]].type.is == kind::real;
  std::vector<wide> members(one.values.size());
  std::ranges::transform(one.values, members.begin(), [real](const scalar& x) {
    return real ? sheaf_real_key(x.real) : x.whole;
  });
  return truth(fmt::format("sheaf_is_in({}, {})",
                           real ? truth(fmt::format("sheaf_real_key({})", a)) : a,
                           words.add_members(members)));
}

std::string step_writer::operation(const step& one, const std::string& a, const std::string& b) {
  const data_type& from = (*steps_)[one.in[0]].type;
  if (one.does == op::is_in) return is_in(one, a);
  if (one.does == op::to_real && from.scale > 0) {
    const double unit = from.scale <= 22 ? static_cast<double>(power_of_ten(from.scale)) : 0;
    return fmt::format("sheaf_scaled_down({}, {}, &reason)", a, words.add_real(unit));
  }
  const std::string value =
      from.is == kind::real ? real_operation(one.does, a, b) : whole_operation(one.does, a, b);
  return can_overflow(one.does, one.type) ? within(one.type, value) : value;
}

value_text step_writer::compute(const step& one) {
  if (one.does == op::both || one.does == op::either) return logic(one);
  if (one.does == op::choose) return choose(one);
  const value_text a = operand(one.in[0]);
  if (one.does == op::is_null) return define(held_as::whole, truth('!' + a.valid), "true");
  const value_text b = operand(one.in[1]);
  std::string valid = both(a.valid, b.valid);
  const bool divides = one.does >= op::floor_divide && one.does <= op::modulo;
  if (divides) valid = both(valid, fmt::format("!sheaf_equal({}, sheaf_narrow(0))", b.value));
  const std::string used = one.guard != no_step ? operand(one.guard).value + ".low != 0" : "true";
  return define(one.type.held(), operation(one, a.value, b.value), valid, used);
}

std::vector<value_text> step_writer::write_steps() {
  if (planned_.doubts != no_step) {
    const value_text doubted = input(planned_.doubts);
    line("if ({}.low != 0) return sheaf_for_host;", doubted.value);
  }
  for (const device_stage& stage : planned_.stages) {
    steps_ = stage.steps;
    values_.assign(steps_->size(), {});
    for (int k = 0; k < steps_->size(); ++k) {
      if (stage.inputs[k] != no_step) {
        values_[k] = input(stage.inputs[k]);
      } else if (stage.needed[k] && (*steps_)[k].does != op::constant) {
        values_[k] = compute((*steps_)[k]);
      }
    }
    if (stage.keep == no_step) continue;
    line("if (spill != 0) return spill;");
    line("if ({}.low == 0) return sheaf_dropped;", operand(stage.keep).value);
  }
  std::vector<value_text> carried(planned_.of.carried.size());
  std::ranges::transform(planned_.of.carried, carried.begin(),
                         [this](int k) { return operand(k); });
  return carried;
}

}  // namespace sheaf::detail
