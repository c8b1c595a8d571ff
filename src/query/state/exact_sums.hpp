// An exact sum for each group.
//
// A term is `mantissa * 2^exponent`. The exponents are cut into planes of 64, and a plane has a
// 128-bit cell for each group, so a term adds to one cell, and most data needs one plane. A cell
// that overflows carries to the next plane. A plane that few groups use lists its terms instead, so
// data of any spread costs memory only in step with its rows.
#pragma once

#include <sheaf/reduce/reducers/exact_sum.hpp>

#include <array>
#include <memory>

#include "located_rows.hpp"
#include "rounding.hpp"
#include "wire.hpp"

namespace sheaf::detail {

struct exact_value {
  big_int whole;
  int exponent = 0;
  std::uint32_t infinities = no_infinity;
};

class exact_sums {
 public:
  /// Unless `fractional`, all terms are whole numbers.
  exact_sums(budget& account, bool fractional);
  exact_sums(const exact_sums&) = delete;
  exact_sums& operator=(const exact_sums&) = delete;
  ~exact_sums();

  void add_whole(const located_rows& rows, const vec& values);
  void add_real(const located_rows& rows, const vec& values);
  /// Values that aren't finite count as 0.
  void add_products(const located_rows& rows, const vec& a, held_as a_held, const vec& b,
                    held_as b_held);

  /// Must come between the last addition and anything below.
  void seal(std::size_t groups);
  /// `numbers` gives each of the other's groups its number here.
  void absorb(const exact_sums& other, std::size_t other_groups, const group_id* numbers,
              std::size_t groups);
  void write(wire_writer& out, std::size_t groups) const;
  void read(wire_reader& in, std::size_t groups);

  exact_value value(group_id id) const;
  /// Nothing if it doesn't fit.
  std::optional<wide> whole(group_id id) const;
  /// The sum over `divisor * 10^scale`, rounded once.
  double rounded(group_id id, std::int64_t divisor, int scale) const;

 private:
  /// Room for the products of doubles, and the carries of 2^63 of them.
  static constexpr int plane_count = 70;
  /// Its two halves count the infinities of either sign.
  static constexpr int infinite_plane = plane_count - 1;

  struct listed_term {
    wide value;
    group_id id;
    int plane;
  };
  struct plane_data {
    explicit plane_data(budget& account) : cells(account), list(account) {}
    zeroed_array<wide> cells;
    zeroed_array<listed_term> list;
    std::size_t listed = 0;
  };
  /// A plane's cells, which the groups before `covered` have.
  struct plane_view {
    wide* cells = nullptr;
    std::size_t covered = 0;
  };

  void add_to_plane(int plane, group_id id, wide value);
  void add_slowly(int plane, group_id id, wide value);
  void add_term(group_id id, std::int64_t mantissa, int exponent);
  void add_narrow(const located_rows& rows, const std::int64_t* values, wide largest,
                  const vec& like);
  bool add_in_one_plane(const located_rows& rows, const vec& values);
  void add_infinities(const located_rows& rows, const double* values);
  std::optional<double> round_leading_terms(group_id id, wide divisor) const;
  template <class Visit>
  void for_each_term(group_id id, const Visit& visit) const;

  budget& account_;
  /// What is added to an exponent to find its plane.
  int bias_;
  std::size_t groups_ = 0;
  /// The plane of the last double that was added.
  int usual_plane_ = 0;
  /// Whole numbers go here until they overflow, which is cheaper than a plane.
  zeroed_array<std::int64_t> small_;
  /// With one group, doubles go here, in vectors.
  std::unique_ptr<struct lone_sum> lone_;
  std::array<plane_view, plane_count> views_{};
  std::array<std::unique_ptr<plane_data>, plane_count> planes_;

  // Made by `seal`.
  std::vector<int> dense_planes_;
  zeroed_array<listed_term> sorted_terms_;
  zeroed_array<std::size_t> term_ends_;
};

}  // namespace sheaf::detail
