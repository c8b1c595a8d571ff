// Some groups, and their cells.
#pragma once

#include "cells.hpp"

namespace sheaf::detail {

class group_table;

/// Room for a thread's work on any tables of one plan.
struct table_room {
  explicit table_room(const group_table& like);

  key_room keys;
  lane_inputs inputs;
};

class group_table {
 public:
  group_table(const plan& of, const table_context& context);
  group_table(const group_table&) = delete;
  group_table& operator=(const group_table&) = delete;
  ~group_table() = default;

  /// Takes a vector of rows. `values` has one for each of the plan's `carried` steps.
  void add(std::span<const vec* const> values, int count, table_room& room);
  /// The same in two steps, of which the second doesn't read the keys.
  located_rows locate(std::span<const vec* const> keys, int count, group_id* ids, table_room& room);
  void add(const located_rows& rows, std::span<const vec* const> values, table_room& room);
  /// Takes some groups of a sealed table.
  void absorb(const group_table& other, group_ids from, table_room& room);
  void absorb(const group_table& other);
  /// Takes what a device has folded. `row_counts` has the rows behind each of `count` keys.
  void add_folded(std::span<const vec* const> keys, int count, const std::int64_t* row_counts,
                  std::span<const folded_cell> folded, table_room& room);
  /// Takes some groups of a sealed table with no rows, and with only these of their cells.
  void absorb_cells(const group_table& other, group_ids from, std::span<const int> places,
                    table_room& room);
  /// Must come between the last `add`, `absorb` or `read`, and any other use.
  void seal();
  void write(wire_writer& out) const;
  void read(wire_reader& in);

  /// Writes one aggregate of some groups. Throws std::overflow_error. It is in finish.cpp.
  void finish(const aggregate_plan& aggregate, group_ids ids, vec& out) const;

  const group_index& groups() const { return groups_; }
  std::size_t size() const { return groups_.size(); }
  /// How many values its groups keep for counts of distinct ones.
  std::size_t distinct_values() const;

  void count_rows(group_ids ids, std::int64_t* to) const { lanes_.get(rows_lane, ids, to); }
  template <class Cells>
  const Cells& cells(int place) const {
    return static_cast<const Cells&>(*cells_[place]);
  }

 private:
  friend table_room;
  static constexpr int rows_lane = 0;

  void clear_inputs(table_room& room) const;
  void add_lanes(const located_rows& rows, table_room& room);
  void count_values(const aggregate_plan& aggregate, group_ids ids, std::int64_t* counts) const;
  double second_moment(const aggregate_plan& aggregate, group_id id, std::int64_t count) const;
  std::optional<double> quick_second_moment(const aggregate_plan& aggregate, group_id id,
                                            std::int64_t count) const;

  const plan& plan_;
  isa set_;
  group_index groups_;
  lane_table lanes_;
  std::vector<std::unique_ptr<cell_column>> cells_;
};

}  // namespace sheaf::detail
