#pragma once

#include <functional>
#include <span>

#include "../values/scalar.hpp"

namespace sheaf::verify {

/// Whose rules hold, and whose limits.
enum class standard : std::uint8_t { opencl, cuda, host };

/// One call, with what its right answer may depend on.
struct call {
  /// Beyond the last argument they are 1, which is no edge case.
  std::array<wide, 3> values{1, 1, 1};
  point raw{};
  /// The type that the function is listed under.
  scalar type = scalar::f32;
  int width = 1;
  standard rules = standard::opencl;
  bool flushes = false;

  wide x() const { return values[0]; }
  wide y() const { return values[1]; }
  wide z() const { return values[2]; }
};

/// An exact result. `value` is that rounded to 64 bits, to odd: it lies on the same side of every
/// float, midpoint and power of two, so that each verdict on it is the verdict on the exact result.
struct truth {
  wide value = 0;
  /// What is left, for the last digits of a reported error.
  wide rest = 0;
};

/// How one of a function's results is found.
struct formula {
  /// Fast, and good to about 60 bits.
  std::function<wide(const call&)> screen{};
  /// Null if the screen is the truth.
  truth (*exact)(const call&) = nullptr;
  /// A faster screen for a function of one float, good to about 50 bits. It takes a multiple of 8.
  void (*sweep)(std::span<const float>, std::span<double>) = nullptr;
  /// The host's own function in the call's type, if it has one.
  bits (*host)(const call&) = nullptr;
  /// Whether the specification leaves room for this other answer.
  bool (*also_allows)(const call&, wide expected, wide actual) = nullptr;
};

}  // namespace sheaf::verify
