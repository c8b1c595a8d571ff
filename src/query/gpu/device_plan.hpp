// Divides a plan between the host and a device, which never sees text. The host runs the steps that
// take text, and numbers the texts that keys and cells take.
#pragma once

#include "../plan/plan.hpp"

namespace sheaf::detail {

/// An array that the kernel reads: a column, a step of the host's, or else the doubts.
struct device_input {
  /// Booleans are flags, and so is what only has nulls to count.
  bool is_flag() const { return type.bytes == 0; }
  std::size_t staged_bytes() const { return std::max(type.bytes, 1); }

  /// As the kernel sees it.
  data_type type;
  int column = no_step;
  int host_step = no_step;
  /// For a text that is numbered, its place among the carried steps.
  int numbered = no_step;
};

/// What a kernel is ready for in its inputs.
struct input_form {
  bool covers(const input_form& other) const {
    return (strided || !other.strided) &&
           std::ranges::equal(nullable, other.nullable, std::greater_equal<>());
  }

  /// For each input.
  std::vector<bool> nullable{};
  /// Whether any has gaps between its values. Without, an address is one instruction.
  bool strided = false;
};

struct device_stage {
  const program* steps;
  /// The step that keeps a row, for a filter.
  int keep;
  /// For each step, whether the device needs its value, and which input that is, if any.
  std::vector<bool> needed{};
  std::vector<int> inputs{};
};

struct device_plan {
  explicit device_plan(const plan& planned);

  /// The host's part.
  std::string describe() const;

  const plan& of;
  /// The filters, and then the steps of the rows that are kept.
  std::vector<device_stage> stages;
  std::vector<device_input> inputs;
  /// Runs on all rows, before any filter.
  program host;
  /// For each column, whether that reads it.
  std::vector<bool> host_reads;
  /// The input that flags rows where it may have overflowed. Only the whole plan shows whether that
  /// is an error, so they spill.
  int doubts = no_step;
  /// Whether a literal has more than 64 bits.
  bool has_broad_literal = false;

 private:
  void divide(device_stage& stage, std::span<const int> roots);
  int add_input(const device_input& made);
  device_input input_for(const device_stage& stage, int number, int host_step) const;
};

}  // namespace sheaf::detail
