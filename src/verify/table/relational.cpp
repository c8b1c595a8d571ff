// OpenCL's relational functions. Truth is 1 in a scalar, and has all bits set in a vector.
#include <fmt/core.h>

#include "formulas.hpp"

namespace sheaf::verify {
namespace {

/// CUDA has a few of these, and there any value but 0 is true.
template <class F>
builtin test_row(const char* name, F, bool in_cuda = false) {
  const formula answer{
      .screen = [](const call& at) -> wide {
        if (!apply_to<F>(at.x(), at.y(), at.z())) return 0;
        return at.width > 1 ? -1 : 1;
      },
      .host =
          [](const call& at) {
            return on_host(at, [](auto x, auto y, auto z) { return apply_to<F>(x, y, z) ? 1 : 0; });
          }};
  constexpr bool unary = std::invocable<F, wide>;
  builtin made{name, unary ? "i:T" : "i:TT", in_cuda ? exact_everywhere : limits{}, {answer}};
  made.quirks.by_width = true;
  made.cuda = spelled(fmt::format("{}({{0}}) != 0", name));
  // A vector of doubles gives longs. Saturation keeps a wrong one wrong.
  made.opencl = [name](scalar type, int width) {
    const std::string text = fmt::format("{}({})", name, unary ? "{0}" : "{0}, {1}");
    return type == scalar::f64 && width > 1 ? "convert_int{n}_sat(" + text + ")" : text;
  };
  return made;
}

builtin normal_row() {
  builtin made = test_row("isnormal", SHEAF_STD(isnormal));
  // In the wider type, subnormals are normal.
  made.results[0].screen = [in_wide = made.results[0].screen](const call& at) {
    return std::fabs(at.x()) < about(at.type).least_normal ? 0 : in_wide(at);
  };
  return made;
}

/// Lane k of the vector is the first argument with bit k of the second for its sign.
builtin sign_test_row(const char* name, bool needs_all) {
  const auto answer = [needs_all](const call& at) -> wide {
    const bits lanes = (bits{1} << at.width) - 1;
    const bits negative = at.raw[1] & lanes;
    const bool holds = needs_all ? negative == lanes : negative != 0;
    return holds ? 1 : 0;
  };
  const auto text = [name](scalar type, int width) {
    std::string lanes;
    for (int k = 0; k < width; ++k) {
      lanes += fmt::format("{0}({1})(({{1}} >> {2} & 1) ? ~({{0}} & {3}) : {{0}} & {3})",
                           k > 0 ? ", " : "", about(type).name, k, top_bit(type) - 1);
    }
    return fmt::format("{}(({}{{n}})({}))", name, about(type).name, lanes);
  };
  return {name,
          "i:Th",
          {},
          {{.screen = answer}},
          {scalar::i8, scalar::i16, scalar::i32, scalar::i64},
          {.by_width = true, .whole_vector = true},
          {},
          text};
}

wide chosen(const call& at) {
  const bool second = at.width > 1 ? (at.raw[2] & top_bit(at.type)) != 0 : at.raw[2] != 0;
  return second ? at.y() : at.x();
}

wide chosen_bits(const call& at) {
  return value_of(at.type, (at.raw[0] & ~at.raw[2]) | (at.raw[1] & at.raw[2]));
}

}  // namespace

std::vector<builtin> relational_functions() {
  std::vector<scalar> numbers = integers;
  numbers.insert(numbers.end(), reals.begin(), reals.end());
  return {
      test_row("isequal", [](auto x, auto y) { return x == y; }),
      test_row("isnotequal", [](auto x, auto y) { return x != y; }),
      test_row("isgreater", SHEAF_STD(isgreater)),
      test_row("isgreaterequal", SHEAF_STD(isgreaterequal)),
      test_row("isless", SHEAF_STD(isless)),
      test_row("islessequal", SHEAF_STD(islessequal)),
      test_row("islessgreater", SHEAF_STD(islessgreater)),
      test_row("isordered", [](auto x, auto y) { return !std::isunordered(x, y); }),
      test_row("isunordered", SHEAF_STD(isunordered)),
      test_row("isfinite", SHEAF_STD(isfinite), true),
      test_row("isinf", SHEAF_STD(isinf), true),
      test_row("isnan", SHEAF_STD(isnan), true),
      normal_row(),
      test_row("signbit", SHEAF_STD(signbit), true),
      sign_test_row("any", false),
      sign_test_row("all", true),
      {"select", "T:TTS", {}, {{.screen = chosen}}, numbers, {.by_width = true}},
      {"bitselect", "T:TTT", {}, {{.screen = chosen_bits}}, numbers},
  };
}

}  // namespace sheaf::verify
