// The rows of the table of built-in functions.
#pragma once

#include <string>
#include <vector>

#include "../reference/formula.hpp"

namespace sheaf::verify {

/// In ulps. 0 means correctly rounded, and infinity that there is no limit.
struct limits {
  static constexpr double absent = -1;

  double opencl_float = 0;
  double opencl_double = 0;
  double cuda_float = absent;
  double cuda_double = absent;
};

constexpr limits exact_everywhere{0, 0, 0, 0};

inline const std::vector<scalar> only_float = {scalar::f32};
inline const std::vector<scalar> reals = {scalar::f32, scalar::f64};
inline const std::vector<scalar> integers = {scalar::i8,  scalar::u8,  scalar::i16, scalar::u16,
                                             scalar::i32, scalar::u32, scalar::i64, scalar::u64};

/// Whether a specification fixes the result of this call, which then gets no allowance.
using edge_rule = bool (*)(const call&, wide expected);

/// C's Annex F and OpenCL fix each exact zero, infinity and NaN, and each result for such an
/// argument. A few functions differ.
bool usual_edges(const call& at, wide expected);

/// What sets a function apart from most.
struct quirks {
  edge_rule fixed = usual_edges;
  /// False where the result is undefined, and so isn't checked.
  bool (*defined)(const call&) = nullptr;
  /// The absolute error allowed in a float, in place of ulps.
  double float_tolerance = 0;
  /// Given +0 and −0, it may return either.
  bool either_zero = false;
  bool may_flush = false;
  /// The right answer depends on the vector width.
  bool by_width = false;
  /// Each call builds a whole vector from scalar arguments, and gives one result.
  bool whole_vector = false;
  /// It needs OpenCL's option for correctly rounded division.
  bool rounded_division = false;
  int least_opencl = 0;
};

/// The text of a call. {0}, {1} and {2} are the arguments, and {3} points to the second result. {n}
/// is the vector width or nothing, and {f} is CUDA's suffix for float. Empty means a plain call.
using spelling = std::function<std::string(scalar type, int width)>;

inline spelling spelled(std::string text) {
  return [text = std::move(text)](scalar, int) { return text; };
}

struct builtin {
  std::string name;
  /// The results, a colon and the parameters. T is the listed type, U and S are the unsigned and
  /// the signed integer of its size, W is twice as wide, i is int and h is ushort.
  std::string_view signature;
  limits ulps;
  std::vector<formula> results;
  std::vector<scalar> types = reals;
  verify::quirks quirks{};
  std::vector<domain> domains{};
  spelling opencl{};
  spelling cuda{};
};

std::vector<builtin> elementary_functions();
std::vector<builtin> exact_functions();
std::vector<builtin> common_functions();
std::vector<builtin> integer_functions();
std::vector<builtin> relational_functions();

/// All of the above, and the variants that are made from them. A name has a row for each family of
/// types.
const std::vector<builtin>& builtin_table();

}  // namespace sheaf::verify
