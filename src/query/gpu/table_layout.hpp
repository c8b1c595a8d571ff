// How a plan's groups lie in a device's tables: kernels/tables.cl has the other side.
#pragma once

#include "../plan/plan.hpp"
#include "guesses.hpp"
#include "workspace.hpp"

namespace sheaf::detail {

struct lane_plan {
  enum class holds : std::uint8_t { rows, nulls, limb, infinity, score };

  holds what;
  int cell = no_step;
  /// A limb's unit is 2^`exponent`, in one of its cell's windows.
  int exponent = 0;
  int part = 0;
  /// Which infinity it flags.
  std::uint32_t infinity = 0;
  /// A score of a uint64 is that of the number less 2^63.
  bool is_unsigned = false;
};

struct key_plan {
  /// Its place among the carried steps.
  int place;
  bool nullable;
  /// In a direct table, a digit counts from `range.least`, and is `range.span` for a null.
  key_range range;
  std::uint64_t radix = 0;
  std::uint64_t stride = 0;
  /// In a hashed one, it has one or two words from this on, and a bit in the last word for a null.
  int first_word = 0;
  int words = 0;
};

/// A launch's blocks, and their tables.
struct block_shape {
  jit::grid grid;
  std::uint32_t entries = 0;
  std::uint32_t replicas = 1;
};

struct table_layout {
  /// `nullable` has a flag for each carried step.
  table_layout(const plan& of, const guesses& guessed, const std::vector<bool>& nullable,
               const workspace_limits& limits, grouping wanted);

  std::string strategy() const;
  /// The constants that the kernels' text takes.
  std::string constants(bool merges) const;
  /// For a table of about so many groups. The number of blocks is left to the caller.
  block_shape shape(const workspace_limits& limits, const jit::kernel& kernel,
                    std::size_t groups) const;

  std::size_t entry_words() const { return (direct ? 0 : key_words) + lanes.size(); }
  std::size_t pair_words() const { return key_words + 3; }

  bool broad;
  std::vector<key_plan> keys;
  int key_words = 1;
  bool has_null_word = false;
  /// The `sums` come first.
  std::vector<lane_plan> lanes;
  std::size_t sums = 0;
  /// The cells that take their groups' distinct values.
  std::vector<int> paired;

  /// Whether the global table is direct, and then its entries.
  bool direct = false;
  std::uint64_t places = 0;
  /// Whether blocks have tables, and whether those are hashed, or have only the first places.
  bool shared = false;
  bool cached = false;
  bool partial = false;

 private:
  void plan_lanes(const plan& of, const guesses& guessed, const std::vector<bool>& nullable);
  void plan_keys(const plan& of, const guesses& guessed, const std::vector<bool>& nullable);
  void choose_strategy(const guesses& guessed, const workspace_limits& limits, grouping wanted);
};

}  // namespace sheaf::detail
