// The terms of groups' sums that their lanes can't hold.
//
// Positions are cut into planes of 64, and a plane has a 128-bit cell for each group, so a term
// adds to one cell. A cell that overflows carries to the next plane. A plane that few groups use
// lists its terms instead, so data of any spread costs memory only in step with its rows.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "../buckets.hpp"
#include "located_rows.hpp"

namespace sheaf::detail {

class sum_planes {
 public:
  /// Room for the products of doubles, and the carries of 2^63 of them.
  static constexpr int count = 70;
  /// Its two halves count the infinities of either sign.
  static constexpr int infinite = count - 1;

  explicit sum_planes(budget& account) : sorted_(account) {}

  /// Must be told before a group's first term.
  void cover(std::size_t groups) { groups_ = groups; }

  // NOLINTNEXTLINE(misc-no-recursion): a carry goes up one plane.
  [[gnu::always_inline]] void add(int plane, group_id id, wide value) {
    const view in = views_[plane];
    wide sum = 0;
    if (id < in.covered && !__builtin_add_overflow(in.cells[id], value, &sum)) [[likely]] {
      in.cells[id] = sum;
    } else {
      add_slowly(plane, id, value);
    }
  }
  [[gnu::always_inline]] void add_term(group_id id, std::int64_t mantissa, unsigned position) {
    add(static_cast<int>(position / 64), id, wide{mantissa} << (position % 64));
  }
  /// Takes the terms of some groups of sealed planes.
  void absorb(const located_rows& rows, const sum_planes& other, group_ids from);
  /// Where a term is likely to go.
  const wide* place(std::size_t plane, group_id id) const {
    return views_[plane].cells + (id < views_[plane].covered ? id : 0);
  }

  /// Must come between the last addition and anything below.
  void seal();
  /// How many planes apart the highest and the lowest that have cells are.
  int spread() const { return dense_.empty() ? 0 : dense_.front() - dense_.back(); }
  bool empty() const { return dense_.empty() && listed_ == 0; }

  /// Calls `visit(plane, value)` for a group's terms that aren't 0. It may leave out those more
  /// than `depth` planes below one that it visits.
  template <class Visit>
  [[gnu::always_inline]] void for_each_term(group_id id, const Visit& visit,
                                            int depth = count) const {
    int lowest = 0;
    for (const int plane : dense_) {
      if (plane < lowest) break;
      if (id >= views_[plane].covered || views_[plane].cells[id] == 0) continue;
      visit(plane, views_[plane].cells[id]);
      lowest = std::max(lowest, plane - depth);
    }
    for_each_listed(id, visit);
  }
  /// Calls `visit(j)` for each of some groups that has a term.
  template <class Visit>
  void for_each_with_terms(group_ids ids, const Visit& visit) const {
    for (int j = 0, end = empty() ? 0 : count_of(ids); j < end; ++j) {
      bool any = false;
      for_each_term(ids[j], [&any](int, wide) { any = true; }, 0);
      if (any) visit(j);
    }
  }

 private:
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
  struct view {
    wide* cells = nullptr;
    std::size_t covered = 0;
  };

  void add_slowly(int plane, group_id id, wide value);
  template <class Visit>
  [[gnu::always_inline]] void for_each_listed(group_id id, const Visit& visit) const {
    if (listed_ == 0) return;
    for (const listed_term& term : sorted_[id >> bucket_shift_]) {
      if (term.id == id) visit(term.plane, term.value);
    }
  }

  std::size_t groups_ = 0;
  std::array<view, count> views_{};
  /// Empty until the first term.
  std::vector<plane_data> planes_;

  // Made by `seal`: the planes that have cells, from the top, and the listed terms in buckets of
  // groups.
  std::vector<int> dense_;
  std::size_t listed_ = 0;
  bucketed<listed_term, std::size_t> sorted_;
  int bucket_shift_ = 0;
};

}  // namespace sheaf::detail
