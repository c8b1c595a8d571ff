// An exact sum for each group. Whole numbers add to one lane. A double is split into two limbs of a
// window, which is chosen from the data, and they add to two lanes. The product of two doubles
// is exactly two doubles, which have a window each. What doesn't fit, and what is
// carried out of the lanes, goes to planes. So the window decides speed, never a sum.
#pragma once

#include <sheaf/reduce/reducers/exact_sum.hpp>

#include "cells.hpp"
#include "planes.hpp"
#include "rounding.hpp"

namespace sheaf::detail {

struct exact_value {
  big_int whole;
  int exponent = 0;
  std::uint32_t infinities = no_infinity;
};

/// A value with an error of a few roundings of numbers no larger than `size`.
struct estimate {
  long double value = 0;
  long double size = 0;
};

class exact_sums final : public cell_column {
 public:
  /// Of values, or with `b` of their products, in which those that aren't finite count as 0.
  exact_sums(held_as a, std::optional<held_as> b, lane_table& lanes, budget& account);
  exact_sums(const exact_sums&) = delete;
  exact_sums& operator=(const exact_sums&) = delete;
  ~exact_sums() override;

  void add(const located_rows& rows, const vec& a, const vec* b, lane_inputs& inputs) override;
  void absorb(const located_rows& rows, const cell_column& other, group_ids from,
              lane_inputs& inputs) override;
  void add_folded(const located_rows& rows, const folded_cell& folded,
                  lane_inputs& inputs) override;
  void carry(group_ids ids) override;
  void seal(std::size_t groups) override;
  void write(wire_writer& out, std::size_t groups) const override;
  void read(wire_reader& in, std::size_t groups) override;

  /// Calls `visit(value, exponent)` for the terms of a group's sum, and returns the infinities.
  template <class Visit>
  std::uint32_t for_each_scaled_term(group_id id, const Visit& visit) const {
    std::uint32_t met = no_infinity;
    for_each_term(id, [&](int plane, wide value) {
      if (plane != sum_planes::infinite) {
        visit(value, (64 * plane) - bias_);
      } else {
        met |= (static_cast<std::uint64_t>(value) != 0 ? plus_infinity : no_infinity) |
               (value >> 64 != 0 ? minus_infinity : no_infinity);
      }
    });
    return met;
  }

  // These are in sum_values.cpp.
  exact_value value(group_id id) const;
  /// If the sum lies in its lanes alone.
  std::optional<estimate> estimate_of(group_id id) const;
  /// False if some sum doesn't fit 128 bits.
  bool get_whole(group_ids ids, vec& out) const;
  /// Each sum over `divisors[j] * 10^scale`, rounded once. Without divisors, they are 1.
  void get_rounded(group_ids ids, const std::int64_t* divisors, int scale, vec& out) const;

 private:
  /// Makes the least product's exponent positive.
  static constexpr int fractional_bias = 86 + (33 * 64);
  /// Doubles from 2^-20 to 2^29 fit this window, and so most data has the same one in all tables.
  static constexpr int usual_unit = -72;

  /// Two lanes, whose units are 2^`unit` and 2^51 times that.
  struct window {
    int unit = usual_unit;
    /// Since it last moved. Until they outnumber the groups, moving it doesn't pay.
    std::size_t misfits = 0;
    bool used = false;
    /// For so many vectors, doubles go straight to the planes, since no window held the last.
    int scattered_for = 0;
  };

  void add_whole(const located_rows& rows, const vec& values, lane_inputs& inputs);
  void add_real(const located_rows& rows, const vec& values, int which, lane_inputs& inputs);
  bool split(const located_rows& rows, const vec& values, int which, lane_inputs& inputs);
  void move_window(const located_rows& rows, const vec& values, int which);
  void add_real_products(const located_rows& rows, const vec& a, const vec& b, lane_inputs& inputs);
  void add_to_planes(const located_rows& rows, const double* values, const vec& like);
  void add_products(const located_rows& rows, const vec& a, const vec& b, lane_inputs& inputs);
  void add_product_by_terms(group_id id, const vec& a, const vec& b, int row);
  /// Empties a group's lane if it holds at least `least` in magnitude.
  void move_to_planes(group_id id, int limb, std::int64_t least);

  unsigned position_of(int limb) const {
    return windows_[limb / 2].unit + (limb % 2 * lane_input_bits) + bias_;
  }
  /// Calls `visit(plane, value)` for a group's terms, as the planes do.
  template <class Visit>
  [[gnu::always_inline]] void for_each_term(group_id id, const Visit& visit,
                                            int depth = sum_planes::count) const {
    for (int limb = 0; limb < limbs_; ++limb) {
      const unsigned position = position_of(limb);
      const wide held = lanes_.at(first_lane_ + limb, id);
      if (held != 0) visit(static_cast<int>(position / 64), held << (position % 64));
    }
    planes_.for_each_term(id, visit, depth);
  }
  std::optional<double> round_leading_terms(group_id id, wide divisor) const;
  double rounded(group_id id, std::int64_t divisor, int scale) const;

  held_as a_held_;
  held_as b_held_;
  /// What is added to an exponent to give its position in the planes.
  int bias_;
  lane_table& lanes_;
  int first_lane_;
  int limbs_;
  std::array<window, 2> windows_;
  sum_planes planes_;
  /// With one group, doubles go here, in vectors.
  std::unique_ptr<struct lone_sum> lone_;
};

}  // namespace sheaf::detail
