#pragma once

#include <random>
#include <string_view>

#include "value_set.hpp"

namespace sheaf::verify {

/// The inputs of one function. The same seed and name give the same ones on any machine.
class sampler {
 public:
  sampler(std::span<const value_set> sets, std::uint64_t seed, std::string_view name);

  /// The cross product of the special values.
  std::uint64_t special_count() const;
  point special(std::uint64_t index) const;

  /// By turns: each sign and exponent in turn, moderate values, arguments that nearly tie or
  /// cancel, and the surroundings of special values. Mantissas are random in every bit.
  point sample();
  /// Some random distance away, on any scale up to a few exponents.
  point near(point origin);

 private:
  struct argument {
    const value_set* set;
    std::vector<bits> specials;
    /// One for each sign and exponent, or each length of an integer.
    std::vector<rank_span> binades;
    std::vector<rank_span> moderate;
  };

  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  bits within(const argument& of, rank_span ranks);
  bits among(const argument& of, const std::vector<rank_span>& spans);
  bits near(const argument& of, bits origin);
  bits near_tie(const argument& of, bits origin);
  void relate(point& input);

  std::vector<argument> arguments_;
  std::mt19937_64 random_;
  std::uint64_t drawn_ = 0;
};

/// The input at `index` among all that the sets make up.
point enumerated(std::span<const value_set> sets, std::uint64_t index);

}  // namespace sheaf::verify
