// What a table's layout assumes of the data. Rows that break it spill.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace sheaf::detail {

/// Limbs of 44 bits, from the unit 2^`unit` up.
struct sum_window {
  bool operator==(const sum_window&) const = default;

  int unit = 0;
  int limbs = 0;
};

struct sum_guess {
  bool operator==(const sum_guess&) const = default;

  /// The second is for what rounding takes from products of doubles.
  std::array<sum_window, 2> windows{};
  bool infinities = false;
};

/// The `span` words from `least` on, modulo 2^64. A span of 0 is too wide for a direct table.
struct key_range {
  bool operator==(const key_range&) const = default;

  std::uint64_t least = 0;
  std::uint64_t span = 0;
};

struct guesses {
  bool differs_from(const guesses& other) const {
    return broad != other.broad || sums != other.sums || keys != other.keys;
  }

  /// Whether whole numbers have 128 bits.
  bool broad = false;
  /// For each cell.
  std::vector<sum_guess> sums{};
  std::vector<key_range> keys{};
  /// About how many groups there are, in how many rows.
  std::int64_t groups = 1;
  std::int64_t rows = 1;
  /// Whether neighbouring rows tend to share a group.
  bool runs = false;
};

}  // namespace sheaf::detail
