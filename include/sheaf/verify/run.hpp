// The untyped calls. Each throws std::invalid_argument for a bad request, and device_error if the
// device is missing. A wrong result is no exception: it is in the report.
#pragma once

#include <sheaf/device/error.hpp>
#include <sheaf/verify/options.hpp>
#include <sheaf/verify/report.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace sheaf::verify {

/// A part of the table of built-in functions. An empty list means all.
struct builtins {
  /// "queries" names the checks of queries, and "query_floats" and so on name one.
  std::vector<std::string> functions{};
  /// By OpenCL's names, from "char" and "uchar" to "double".
  std::vector<std::string> types{};
  /// One for each argument, or one for all. They narrow each function's own.
  std::vector<domain> domains{};
};

report run(const builtins& chosen, const options& how = {});

/// A function's name and its types.
struct builtin_info {
  std::string name;
  std::vector<std::string> types;
};

std::vector<builtin_info> list_builtins();

enum class scalar : std::uint8_t { boolean, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64 };

/// One batch of calls: an array for each argument and for each result.
struct batch {
  std::size_t count = 0;
  int width = 1;
  std::array<std::span<const std::byte>, 3> arguments{};
  std::array<std::span<std::byte>, 2> results{};
  /// Each byte of the results must hold this before the function runs.
  std::byte poison{};
};

/// A piece of source, with the name that the compiler's log gives it.
struct source_text {
  std::string text{};
  std::string name = "source";
};

/// A function of the user's whose types are known only at run time. See `function` for the members.
struct description {
  using arguments = std::array<wide, 3>;

  std::string name{};
  /// Compiled in this order.
  std::vector<source_text> sources{};
  /// Stands in for a device and its sources, if set.
  std::function<void(const batch&)> launch{};

  /// A built-in, which gives the signature and the reference. The default type is float.
  std::string like{};
  std::vector<std::string> types{};

  /// With `like`, they are checked against its signature if they are given.
  std::vector<scalar> parameters{};
  std::vector<scalar> results{};
  std::function<std::array<wide, 2>(const arguments&)> reference{};

  std::vector<domain> domains{};
  std::optional<double> ulp{};
  std::function<wide(const arguments&, wide expected)> tolerance{};
  bool strict_edges = false;
  /// The words after `verify` that describe this function to the command line, if any do.
  std::vector<std::string> command{};
};

/// Throws compile_error, with the log, if the sources don't compile.
report run(const description& own, const options& how = {});

}  // namespace sheaf::verify
