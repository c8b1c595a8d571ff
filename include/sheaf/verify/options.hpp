#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sheaf::verify {

/// It holds every float, double and 64-bit integer exactly.
using wide = long double;

/// The values that one argument takes. With no bound, they include infinities and NaNs.
struct domain {
  /// Inclusive, and rounded inwards. −0 counts as less than +0.
  std::optional<wide> min{};
  std::optional<wide> max{};
  /// Tried against every special value of the other arguments, even if out of bounds.
  std::vector<wide> special{};
};

struct options {
  /// "cpu", "opencl", "cuda", "opencl:N" or "cuda:N".
  std::string device = "opencl";
  /// Of 1, 2, 3, 4, 8 and 16. The default is all for OpenCL's built-ins unless `exhaustive`, and
  /// else 1.
  std::vector<int> widths{};
  /// Random inputs for each function and type, up to 2^32. The search adds an eighth as many.
  std::int64_t samples = 1 << 18;
  std::uint64_t seed = 1;
  /// Tries every input of each function that has no more than 2^32.
  bool exhaustive = false;
  /// Tries only these, in each lane. Each is the arguments of one call, such as "0x1p-3,2".
  std::vector<std::string> inputs{};
  std::vector<std::string> build_options{};
  /// Tells the compiler to flush subnormals, and allows what a device without them may give.
  bool flush_subnormals = false;
  /// Runs nothing. For "cuda" it needs no GPU, and compiles for `capability`.
  bool compile_only = false;
  int capability = 90;
  bool use_cache = true;
  /// The path of the `sheaf` program. If it is given, the driver runs in a process of its own, and
  /// a kernel that hangs or crashes is a failure like any other.
  std::string worker{};
  /// With a worker, the seconds after which one call is taken to hang.
  double timeout = 2;
  /// The first word of the commands that replay failures.
  std::string program = "sheaf";
  /// Called by one thread at a time, with the part that is done, from 0 to 1, and what runs now.
  std::function<void(double, std::string_view)> progress{};
};

}  // namespace sheaf::verify
