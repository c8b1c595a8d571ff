// Makes guesses from samples of the rows.
#pragma once

#include <climits>

#include "../../columns/batch_reader.hpp"
#include "guesses.hpp"
#include "text_numbers.hpp"

namespace sheaf::detail {

/// The lowest bit that some numbers have, and the one above their highest.
struct bit_span {
  void add(wide value, int exponent);
  bool empty() const { return low > top; }

  int low = INT_MAX;
  int top = INT_MIN;
};

/// The keys of some rows or groups.
class key_extents {
 public:
  explicit key_extents(const plan& of) : of_(of), extents_(of.keys.size()) {}

  void add(std::span<const vec* const> keys, int count);
  /// With `spare` sixteenths to spare on either side.
  std::vector<key_range> ranges(const numbered_texts& texts, int spare) const;

 private:
  const plan& of_;
  std::vector<std::optional<std::pair<wide, wide>>> extents_;
};

class survey {
 public:
  static constexpr int sample_rows = vector_rows;
  /// Doubles within this many bits of a usual one, either way, fit the most limbs.
  static constexpr int farthest_bits = 140;
  static int limbs_for(int bits, int least);

  survey(const plan& of, isa set) : of_(of), set_(set), keys_(of), sums_(of.cells.size()) {}

  /// Takes a sample of so many `rows`. Unless it is `typical`, values far from those before are
  /// taken for outliers.
  void add(std::span<const batch> sample, std::int64_t rows, bool typical);
  guesses guess(const numbered_texts& texts) const;

  bool broad = false;

 private:
  struct sum_values {
    std::array<std::vector<double>, 2> fresh;
    std::array<bit_span, 2> spans;
    /// The top of a usual double.
    std::array<std::optional<int>, 2> usual;
    bool infinities = false;
  };

  void add_values(const cell_plan& cell, std::span<const vec* const> carried, int count,
                  sum_values& to) const;
  static void take_fresh(sum_values& sum, int part, bool typical);

  const plan& of_;
  isa set_;
  key_extents keys_;
  std::vector<sum_values> sums_;
  int samples_ = 0;
  std::int64_t groups_ = 1;
  std::int64_t rows_ = 1;
};

}  // namespace sheaf::detail
