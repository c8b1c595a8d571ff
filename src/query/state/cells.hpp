// What each group keeps for one of a plan's cells, in a table's lanes or beside them.
#pragma once

#include "../buckets.hpp"
#include "../keys/group_index.hpp"
#include "../plan/plan.hpp"
#include "lanes.hpp"

namespace sheaf::detail {

/// What a device has made of some groups' rows for one cell: a count of nulls, a value, or one of
/// the terms of a sum.
struct folded_cell {
  int cell;
  const vec* values;
  /// A term is the value times 2^`exponent`, unless the value flags an infinity.
  int exponent = 0;
  std::uint32_t infinity = 0;
  /// 1 for the terms of what rounding took from products.
  int part = 0;
};

class cell_column {
 public:
  cell_column() = default;
  cell_column(const cell_column&) = delete;
  cell_column& operator=(const cell_column&) = delete;
  virtual ~cell_column() = default;

  /// Takes what its lanes can't, and sets their inputs, which the table then adds.
  virtual void add(const located_rows& rows, const vec& a, const vec* b, lane_inputs& inputs) = 0;
  /// The same for the groups `from` of another table.
  virtual void absorb(const located_rows& rows, const cell_column& other, group_ids from,
                      lane_inputs& inputs) = 0;
  /// The same, for inputs that start as zeros. Terms and counts come for distinct groups.
  virtual void add_folded(const located_rows& rows, const folded_cell& folded,
                          lane_inputs& inputs) {
    add(rows, *folded.values, nullptr, inputs);
  }
  /// Brings these groups' lanes back within their limit.
  virtual void carry(group_ids /*ids*/) {}
  /// Must come between the last `add`, `absorb` or `read`, and any other use.
  virtual void seal(std::size_t /*groups*/) {}
  virtual void write(wire_writer& out, std::size_t groups) const = 0;
  virtual void read(wire_reader& in, std::size_t groups) = 0;
};

/// Counts a vector's nulls, which costs nothing while there are none.
class null_cells final : public cell_column {
 public:
  explicit null_cells(budget& account) : counts(account) {}
  void add(const located_rows& rows, const vec& a, const vec* b, lane_inputs& inputs) override;
  void absorb(const located_rows& rows, const cell_column& other, group_ids from,
              lane_inputs& inputs) override;
  void add_folded(const located_rows& rows, const folded_cell& folded,
                  lane_inputs& inputs) override;
  void write(wire_writer& out, std::size_t groups) const override;
  void read(wire_reader& in, std::size_t groups) override;

  zeroed_array<std::int64_t> counts;
};

/// The distinct pairs of a group and a value.
class distinct_cells final : public cell_column {
 public:
  distinct_cells(const data_type& type, const table_context& context);
  void add(const located_rows& rows, const vec& a, const vec* b, lane_inputs& inputs) override;
  void absorb(const located_rows& rows, const cell_column& other, group_ids from,
              lane_inputs& inputs) override;
  void seal(std::size_t groups) override;
  void write(wire_writer& out, std::size_t /*groups*/) const override { pairs_.write(out); }
  void read(wire_reader& in, std::size_t groups) override;

  std::size_t size() const { return pairs_.size(); }
  std::int64_t count(group_id id) const { return std::ssize(by_group_[id]); }

 private:
  /// Calls `visit(group, pair)` for the pairs whose value isn't null.
  template <class Visit>
  void for_each_pair(const Visit& visit);
  void add_pairs(const group_id* owners, int count, const vec& values);

  group_index pairs_;
  key_room room_;
  vec owners_;
  /// The pairs of each group. Made by `seal`.
  bucketed<group_id> by_group_;
};

std::unique_ptr<cell_column> make_cells(const cell_plan& cell, const plan& of, lane_table& lanes,
                                        const table_context& context);

}  // namespace sheaf::detail
