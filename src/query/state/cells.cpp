#include "cells.hpp"

#include "exact_sums.hpp"
#include "extremes.hpp"

namespace sheaf::detail {

void null_cells::add(const located_rows& rows, const vec& a, const vec* /*b*/,
                     lane_inputs& /*inputs*/) {
  if (a.valid == nullptr) return;
  std::int64_t* const to = counts.cover(rows.groups);
  if (rows.groups == 1) {
    to[0] += std::count(a.valid, a.valid + rows.count, 0);
  } else {
    for_each_flagged<0>(a.valid, rows.count, [to, ids = rows.ids](int j) { ++to[ids[j]]; });
  }
}

void null_cells::absorb(const located_rows& rows, const cell_column& other, group_ids from,
                        lane_inputs& /*inputs*/) {
  const zeroed_array<std::int64_t>& theirs = static_cast<const null_cells&>(other).counts;
  if (theirs.capacity() == 0) return;
  std::int64_t* const to = counts.cover(rows.groups);
  // No more than the group's rows, whose count is checked.
  for (int j = 0; j < rows.count; ++j) to[rows.ids[j]] += theirs.get(from[j]);
}

void null_cells::add_folded(const located_rows& rows, const folded_cell& folded,
                            lane_inputs& /*inputs*/) {
  if (folded.values->high == 0) return;
  std::int64_t* const to = counts.cover(rows.groups);
  for (int j = 0; j < rows.count; ++j) to[rows.ids[j]] += folded.values->narrow()[j];
}

void null_cells::write(wire_writer& out, std::size_t groups) const {
  const std::size_t held = std::min(groups, counts.capacity());
  out.put(std::uint64_t{held});
  for (std::size_t id = 0; id < held; ++id) out.put(counts[id]);
}

void null_cells::read(wire_reader& in, std::size_t groups) {
  const std::size_t held = in.get_count();
  wire_reader::expect(held <= groups);
  std::int64_t* const to = counts.cover(held);
  for (std::size_t id = 0; id < held; ++id) {
    to[id] = in.get<std::int64_t>();
    wire_reader::expect(to[id] >= 0 && to[id] < lane_limit);
  }
}

distinct_cells::distinct_cells(const data_type& type, const table_context& context)
    : pairs_({type_of("l"), type}, context),
      room_(2, context.set),
      owners_(context.set),
      by_group_(context.account) {}

void distinct_cells::add_pairs(const group_id* owners, int count, const vec& values) {
  std::copy_n(owners, count, owners_.write<std::int64_t>());
  per_row<group_id> unused;
  pairs_.locate(std::array<const vec*, 2>{&owners_, &values}, count, unused.data(), room_);
}

void distinct_cells::add(const located_rows& rows, const vec& a, const vec* /*b*/,
                         lane_inputs& /*inputs*/) {
  add_pairs(rows.ids, rows.count, a);
}

template <class Visit>
void distinct_cells::for_each_pair(const Visit& visit) {
  for_each_vector(pairs_.size(), [&](group_ids ids) {
    pairs_.words_of(ids, room_);
    const std::int64_t* const owners = room_.words.of(0, key_words::minor).narrow();
    const std::int64_t* const nulls = room_.words.of(1, key_words::null_flag).narrow();
    for (int j = 0; j < count_of(ids); ++j) {
      if (nulls[j] == 0) visit(static_cast<std::uint64_t>(owners[j]), ids[j]);
    }
  });
}

void distinct_cells::seal(std::size_t groups) {
  pairs_.drop_index();
  by_group_.sort(groups, pairs_.size(), [this](const auto& visit) { for_each_pair(visit); });
}

void distinct_cells::absorb(const located_rows& rows, const cell_column& other, group_ids from,
                            lane_inputs& /*inputs*/) {
  const auto& theirs = static_cast<const distinct_cells&>(other);
  per_row<group_id> pairs;
  per_row<group_id> owners;
  int waiting = 0;
  const auto flush = [&] {
    theirs.pairs_.values_of(std::span(pairs).first(waiting), room_);
    add_pairs(owners.data(), std::exchange(waiting, 0), room_.values[1]);
  };
  for (int j = 0; j < rows.count; ++j) {
    for (const group_id pair : theirs.by_group_[from[j]]) {
      pairs[waiting] = pair;
      owners[waiting] = rows.ids[j];
      if (++waiting == vector_rows) flush();
    }
  }
  if (waiting > 0) flush();
}

void distinct_cells::read(wire_reader& in, std::size_t groups) {
  pairs_.read(in);
  for_each_pair([groups](std::size_t owner, group_id) { wire_reader::expect(owner < groups); });
}

std::unique_ptr<cell_column> make_cells(const cell_plan& cell, const plan& of, lane_table& lanes,
                                        const table_context& context) {
  using keeps = cell_plan::keeps;
  const data_type& type = of.type_of_carried(cell.a);
  switch (cell.what) {
    case keeps::nulls:
      return std::make_unique<null_cells>(context.account);
    case keeps::sum:
      return std::make_unique<exact_sums>(type.held(), std::nullopt, lanes, context.account);
    case keeps::products:
      return std::make_unique<exact_sums>(type.held(), of.type_of_carried(cell.b).held(), lanes,
                                          context.account);
    case keeps::distinct:
      return std::make_unique<distinct_cells>(type, context);
    default:
      return std::make_unique<extremes>(type, cell.what == keeps::greatest, lanes, context);
  }
}

}  // namespace sheaf::detail
