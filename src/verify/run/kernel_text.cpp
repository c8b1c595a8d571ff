#include "kernel_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "../driver/kernel_runner.hpp"

namespace sheaf::verify {
namespace {

/// Writes the values of one case. In a vector, a bool is an int with all bits set or none.
struct lane_writer {
  std::string type_of(scalar type) const {
    if (lanes == 1)
      return std::string(type == scalar::boolean ? "bool" : about(type).portable_name);
    return fmt::format("{}{}", type == scalar::boolean ? "int" : about(type).name, lanes);
  }

  std::string load(scalar type, const std::string& array) const {
    const std::string start = pointer(type, array);
    if (lanes == 1) return start + "[sheaf_i]";
    const std::string vector = fmt::format("vload{}(sheaf_i, {})", lanes, start);
    return type == scalar::boolean ? fmt::format("convert_int{}({}) != 0", lanes, vector) : vector;
  }

  std::string store(scalar type, const std::string& array, const std::string& value) const {
    const std::string start = pointer(type, array);
    if (lanes == 1) return fmt::format("    {}[sheaf_i] = {};\n", start, value);
    const std::string vector = type == scalar::boolean
                                   ? fmt::format("convert_uchar{}(!({})) + (uchar)1", lanes, value)
                                   : value;
    return fmt::format("    vstore{}({}, sheaf_i, {});\n", lanes, vector, start);
  }

  static std::string pointer(scalar type, const std::string& array) {
    return fmt::format("((SHEAF_GLOBAL {}*){})", about(type).portable_name, array);
  }

  int lanes;
};

std::string call_text(const subject& function, int width) {
  return fmt::format(fmt::runtime(function.text(function.type, width)), "sheaf_a0", "sheaf_a1",
                     "sheaf_a2", "&sheaf_second",
                     fmt::arg("n", width > 1 ? std::to_string(width) : ""),
                     fmt::arg("f", function.type == scalar::f32 ? "f" : ""));
}

std::string case_text(const subject& function, int width) {
  const lane_writer writer{function.quirks.whole_vector ? 1 : width};
  std::string text;
  const auto declare = [&](scalar type, const std::string& name, const std::string& value) {
    text += fmt::format("    {} {} = {};\n", writer.type_of(type), name, value);
  };
  for (std::size_t k = 0; k < function.parameters.size(); ++k) {
    const scalar type = function.parameters[k].type;
    declare(type, fmt::format("sheaf_a{}", k), writer.load(type, fmt::format("sheaf_in{}", k)));
  }
  const bool has_second = function.results.size() > 1;
  // It starts as the poison, so that a function that leaves it alone is caught.
  if (has_second)
    declare(function.results[1], "sheaf_second", writer.load(function.results[1], "sheaf_out1"));

  // A vector of any integers may stand for bools. Other results must have just the right type.
  std::string first = call_text(function, width);
  if (function.results[0] != scalar::boolean || writer.lanes == 1) {
    declare(function.results[0], "sheaf_first", first);
    first = "sheaf_first";
  }
  text += writer.store(function.results[0], "sheaf_out0", first);
  if (has_second) text += writer.store(function.results[1], "sheaf_out1", "sheaf_second");
  return text;
}

/// A name goes into a #line directive, which it mustn't be able to end.
std::string plain(std::string name) {
  std::ranges::replace_if(
      name, [](char c) { return c < ' ' || c > '~' || c == '"' || c == '\\' || c == '?'; }, '_');
  return name;
}

}  // namespace

std::string kernel_text(std::span<const subject> functions, std::span<const source_text> sources) {
  std::string text;
  for (const source_text& source : sources) {
    std::string_view code = source.text;
    if (code.starts_with("\xEF\xBB\xBF")) code.remove_prefix(3);  // A byte order mark.
    text += fmt::format("#line 1 \"{}\"\n{}\n\n", plain(source.name), code);
  }
  text += fmt::format(R"(#line 1 "generated"
SHEAF_ENTRY void {}(SHEAF_GLOBAL sheaf_u8* sheaf_in0, SHEAF_GLOBAL sheaf_u8* sheaf_in1,
    SHEAF_GLOBAL sheaf_u8* sheaf_in2, SHEAF_GLOBAL sheaf_u8* sheaf_out0,
    SHEAF_GLOBAL sheaf_u8* sheaf_out1, sheaf_u32 sheaf_items, sheaf_u32 sheaf_case) {{
  const size_t sheaf_i = sheaf_global_id();
  if (sheaf_i >= sheaf_items) return;
)",
                      kernel_name);
  for (std::size_t k = 0; k < functions.size(); ++k) {
    for (const int width : functions[k].widths) {
      text += fmt::format("  if (sheaf_case == {}) {{\n{}    return;\n  }}\n", case_of(k, width),
                          case_text(functions[k], width));
    }
  }
  return text + "}\n";
}

}  // namespace sheaf::verify
