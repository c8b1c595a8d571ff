#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sheaf::verify {

enum class status : std::uint8_t { pass, fail, skipped, no_limit };

/// "pass", "fail", "skipped" or "no-limit".
std::string_view name_of(status outcome);

/// How an error is held against a limit.
enum class measure : std::uint8_t {
  /// The result must be the exact value, rounded to nearest even.
  rounded,
  /// Ulps from the exact value, as OpenCL counts.
  fractional,
  /// Whole steps from the correctly rounded value, as CUDA counts.
  whole,
  /// An absolute tolerance.
  tolerance,
  none,
  /// For a query: the bits that the CPU gives. Its failures have no `ulp` and no `lane`.
  identical,
};

std::string_view name_of(measure kind);

/// Values are in hexadecimal, one for each argument or result. A kernel that hangs or crashes has
/// no stage and no actual values, and only `replay` has the inputs of its whole vector.
struct failure {
  std::string cause{};
  /// "edge", "special", "sample", "search", "exhaustive" or "given".
  std::string stage{};
  std::vector<std::string> input{};
  std::vector<std::string> expected{};
  std::vector<std::string> actual{};
  double ulp = 0;
  int lane = 0;
  /// A shell command. For a function described in C++, the options to run it with.
  std::string replay{};
};

/// The greatest error among the inputs whose first argument is near `input`.
struct error_sample {
  double input;
  double ulp;
  /// Whether this is one of the failures, in place of that.
  bool failed = false;
};

/// One function, on one type, at one vector width.
struct result {
  std::string function{};
  std::string type{};
  int width = 1;
  verify::status status = verify::status::skipped;
  /// Why it was skipped, or didn't compile.
  std::string reason{};
  verify::measure measure = verify::measure::none;
  /// For the fractional and the whole measure.
  double limit = 0;
  /// In that measure. Infinite if a NaN stood for a number or the reverse. Absent if nothing ran.
  std::optional<double> max_ulp{};
  std::vector<std::string> worst_input{};
  /// Whether every input in the domain was tried.
  bool exhaustive = false;
  std::int64_t inputs = 0;
  /// Failures that the exact reference has confirmed.
  std::int64_t failed = 0;
  /// Further inputs that the screen flagged, after so many failures that confirming stopped.
  std::int64_t suspected = 0;
  /// The first few of each cause.
  std::vector<failure> failures{};
  std::vector<error_sample> profile{};
};

struct report {
  std::string device{};
  std::string device_name{};
  std::string driver{};
  std::uint64_t seed = 0;
  std::int64_t samples = 0;
  double seconds = 0;
  /// In a compile-only run, the skipped results whose kernel compiled.
  std::int64_t compiled = 0;
  std::vector<result> results{};

  std::int64_t count(status outcome) const;
  /// Whether there are results and all have passed. A skip is no pass, nor is a lack of a limit.
  bool passed() const;
};

/// The failures, a table and a count, as the command line prints them.
std::string to_text(const report& run);
std::string to_json(const report& run);
/// A page that needs no other file and no script.
std::string to_html(const report& run);
std::ostream& operator<<(std::ostream& out, const report& run);

}  // namespace sheaf::verify
