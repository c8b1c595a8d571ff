// What is known of a subject so far. Merging gives the same in any order.
#pragma once

#include "judge.hpp"

namespace sheaf::verify {

enum class stage : std::uint8_t { given, edge, special, sample, search, exhaustive };

struct caught {
  stage when;
  point input;
  outcome actual;
  verdict found;
  int lane = 0;
  /// The inputs of the whole vector.
  std::vector<point> vector{};
};

struct peak {
  error size{-1, -1};
  point input{};

  void raise(const peak& other) {
    if (other.size > size || (other.size == size && other.input < input)) *this = other;
  }
};

/// For one vector width.
struct tally {
  std::int64_t inputs = 0;
  std::int64_t failed = 0;
  std::int64_t suspected = 0;
  /// Confirmed.
  peak worst{};
  /// The first few of each cause.
  std::vector<caught> failures{};
  /// The greatest error on the screen in each stretch of the first argument.
  std::vector<peak> profile = std::vector<peak>(stretches);

  static constexpr int stretches = 240;

  void keep(caught failure);
  void merge(const tally& other);
};

/// Finds the stretch of a profile that an input lies in.
class profile_scale {
 public:
  explicit profile_scale(const value_set& first);
  int stretch_of(wide input) const;

 private:
  double from_;
  double to_;
};

}  // namespace sheaf::verify
