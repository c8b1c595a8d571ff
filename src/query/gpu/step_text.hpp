// Writes a plan's steps as statements of a kernel. Literals become words that go with the launch,
// one for each use, and values are named in order of writing. So the text shows nothing of either.
#pragma once

#include <fmt/format.h>

#include "device_plan.hpp"

namespace sheaf::detail {

/// A kernel's numbers.
class word_list {
 public:
  /// Each input's first: where its values are and their stride, and the same for its validity.
  static constexpr int per_input = 4;

  explicit word_list(std::size_t inputs) : words_(inputs * per_input) {}

  /// The expression that reads one.
  static std::string at(std::size_t place);
  std::string add(std::uint64_t word);
  std::string add_real(double value);
  /// The expressions for a pointer to some pairs of words and for their count.
  std::string add_members(std::span<const wide> members);
  std::vector<std::uint64_t> all() const;

 private:
  std::vector<std::uint64_t> words_;
  std::vector<std::uint64_t> members_;
  /// The words that hold places in `members_`.
  std::vector<std::size_t> references_;
};

/// Expressions for a sheaf_whole or a double, which is 0 in a null row, and for its validity.
struct value_text {
  bool may_be_null() const { return valid != "true"; }

  std::string value;
  std::string valid = "true";
};

class step_writer {
 public:
  step_writer(const device_plan& planned, const input_form& form, bool broad);

  /// The struct of a row's inputs, and `sheaf_load`.
  std::string loader() const;
  /// Writes all stages, and returns the carried values.
  std::vector<value_text> write_steps();

  template <class... Parts>
  void line(fmt::format_string<Parts...> text, Parts&&... parts) {
    body += "  " + fmt::format(text, std::forward<Parts>(parts)...) + '\n';
  }

  word_list words;
  std::string body;

 private:
  value_text operand(int number);
  value_text constant(const step& one);
  value_text input(int place);
  value_text compute(const step& one);
  value_text logic(const step& one);
  value_text choose(const step& one);
  std::string operation(const step& one, const std::string& a, const std::string& b);
  std::string is_in(const step& one, const std::string& a);
  std::string within(const data_type& type, const std::string& value) const;
  /// Names a value. `expression` may set `reason`, which counts where it is valid and `used`.
  value_text define(held_as held, const std::string& expression, const std::string& valid,
                    const std::string& used = "true");

  const device_plan& planned_;
  const input_form& form_;
  bool broad_;
  const program* steps_ = nullptr;
  std::vector<value_text> values_;
  int names_ = 0;
};

}  // namespace sheaf::detail
