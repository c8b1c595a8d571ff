#include "group_table.hpp"

namespace sheaf::detail {

table_room::table_room(const group_table& like)
    : keys(like.groups_.keys(), like.set_), inputs(like.lanes_.lanes(), like.set_) {}

group_table::group_table(const plan& of, const table_context& context)
    : plan_(of),
      set_(context.set),
      groups_(of.key_types(), context),
      lanes_(context.account, context.set) {
  lanes_.add_lane(lane_table::keeps::sum);
  cells_.reserve(of.cells.size());
  for (const cell_plan& cell : of.cells) cells_.push_back(make_cells(cell, of, lanes_, context));
  lanes_.cover(size());
}

void group_table::add_lanes(const located_rows& rows, table_room& room) {
  if (!lanes_.add(rows, room.inputs, room.keys.ahead)) return;
  for (const group_id id : rows.span()) {
    if (lanes_.at(rows_lane, id) >= lane_limit)
      reject<std::overflow_error>("a group has more than 2^62 rows");
  }
  for (const auto& column : cells_) column->carry(rows.span());
}

located_rows group_table::locate(std::span<const vec* const> keys, int count, group_id* ids,
                                 table_room& room) {
  groups_.locate(keys, count, ids, room.keys);
  lanes_.cover(size());
  return {ids, count, size()};
}

void group_table::clear_inputs(table_room& room) const {
  for (std::size_t lane = 0; lane < lanes_.lanes(); ++lane)
    room.inputs.clear(static_cast<int>(lane));
}

void group_table::add(std::span<const vec* const> values, int count, table_room& room) {
  std::array<const vec*, plan::most_keys> keys;
  alignas(64) per_row<group_id> ids;
  add(locate(plan_.keys_among(values, keys), count, ids.data(), room), values, room);
}

void group_table::add(const located_rows& rows, std::span<const vec* const> values,
                      table_room& room) {
  room.inputs.borrow(rows_lane, one_rows.data());
  for (std::size_t k = 0; k < cells_.size(); ++k) {
    const cell_plan& cell = plan_.cells[k];
    cells_[k]->add(rows, *values[cell.a], cell.b != no_step ? values[cell.b] : nullptr,
                   room.inputs);
  }
  add_lanes(rows, room);
}

void group_table::add_folded(std::span<const vec* const> keys, int count,
                             const std::int64_t* row_counts, std::span<const folded_cell> folded,
                             table_room& room) {
  per_row<group_id> ids;
  const located_rows rows = locate(keys, count, ids.data(), room);
  clear_inputs(room);
  room.inputs.borrow(rows_lane, row_counts);
  for (const folded_cell& one : folded) cells_[one.cell]->add_folded(rows, one, room.inputs);
  add_lanes(rows, room);
}

void group_table::absorb(const group_table& other, group_ids from, table_room& room) {
  other.groups_.values_of(from, room.keys);
  per_row<group_id> ids;
  const located_rows rows = locate(room.keys.value_pointers, count_of(from), ids.data(), room);
  other.count_rows(from, room.inputs.write(rows_lane));
  for (std::size_t k = 0; k < cells_.size(); ++k)
    cells_[k]->absorb(rows, *other.cells_[k], from, room.inputs);
  add_lanes(rows, room);
}

void group_table::absorb_cells(const group_table& other, group_ids from,
                               std::span<const int> places, table_room& room) {
  other.groups_.values_of(from, room.keys);
  per_row<group_id> ids;
  const located_rows rows = locate(room.keys.value_pointers, count_of(from), ids.data(), room);
  clear_inputs(room);
  for (const int k : places) cells_[k]->absorb(rows, *other.cells_[k], from, room.inputs);
  add_lanes(rows, room);
}

void group_table::absorb(const group_table& other) {
  table_room room(*this);
  for_each_vector(other.size(), [&](group_ids from) { absorb(other, from, room); });
}

std::size_t group_table::distinct_values() const {
  std::size_t count = 0;
  for (int k = 0; k < std::ssize(cells_); ++k) {
    if (plan_.cells[k].what == cell_plan::keeps::distinct) count += cells<distinct_cells>(k).size();
  }
  return count;
}

void group_table::seal() {
  groups_.drop_index();
  for (const auto& column : cells_) column->seal(size());
}

void group_table::write(wire_writer& out) const {
  groups_.write(out);
  for (group_id id = 0; id < size(); ++id) out.put(lanes_.at(rows_lane, id));
  for (const auto& column : cells_) column->write(out, size());
}

void group_table::read(wire_reader& in) {
  groups_.read(in);
  lanes_.cover(size());
  for (group_id id = 0; id < size(); ++id) {
    const std::int64_t rows = lanes_.at(rows_lane, id) = in.get<std::int64_t>();
    wire_reader::expect(rows >= 0 && rows < lane_limit);
  }
  for (const auto& column : cells_) column->read(in, size());
}

}  // namespace sheaf::detail
