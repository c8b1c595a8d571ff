#include "cells.hpp"

#include <numeric>

namespace sheaf::detail {
namespace {

template <class Visit>
void for_each_vector(std::size_t groups, const Visit& visit) {
  per_row<group_id> ids;
  for (std::size_t first = 0; first < groups; first += vector_rows) {
    const auto count = static_cast<int>(std::min<std::size_t>(vector_rows, groups - first));
    std::iota(ids.begin(), ids.begin() + count, first);
    visit(ids.data(), count);
  }
}

}  // namespace

void count_cells::add(const located_rows& rows, const vec* a, const vec* /*b*/) {
  if (a != nullptr && a->valid == nullptr) return;
  std::int64_t* const to = counts.cover(rows.groups);
  const std::uint8_t* const valid = a != nullptr ? a->valid : nullptr;
  if (rows.groups == 1) {
    to[0] += valid != nullptr ? std::count(valid, valid + rows.count, 0) : rows.count;
  } else if (valid != nullptr) {
    rows.update(to, [valid](std::int64_t& cell, int j) { cell += 1 - valid[j]; });
  } else {
    rows.update(to, [](std::int64_t& cell, int) { ++cell; });
  }
}

void count_cells::absorb(const cell_column& other, const renumbering& from) {
  const zeroed_array<std::int64_t>& theirs = static_cast<const count_cells&>(other).counts;
  if (theirs.capacity() == 0) return;
  std::int64_t* const to = counts.cover(from.groups);
  for (std::size_t id = 0; id < std::min(from.other_groups, theirs.capacity()); ++id) {
    if (__builtin_add_overflow(to[from.numbers[id]], theirs[id], &to[from.numbers[id]])) {
      reject<std::overflow_error>("a group has more than 2^63 rows");
    }
  }
}

void count_cells::write(wire_writer& out, std::size_t groups) const {
  const std::size_t held = std::min(groups, counts.capacity());
  out.put(std::uint64_t{held});
  for (std::size_t id = 0; id < held; ++id) out.put(counts[id]);
}

void count_cells::read(wire_reader& in, std::size_t groups) {
  const std::size_t held = in.get_count();
  wire_reader::expect(held <= groups);
  std::int64_t* const to = counts.cover(held);
  for (std::size_t id = 0; id < held; ++id) {
    to[id] = in.get<std::int64_t>();
    wire_reader::expect(to[id] >= 0);
  }
}

void sum_cells::add(const located_rows& rows, const vec* a, const vec* b) {
  if (b != nullptr) {
    sums.add_products(rows, *a, a_held_, *b, b_held_);
    return;
  }
  a_held_ == held_as::real ? sums.add_real(rows, *a) : sums.add_whole(rows, *a);
}

void sum_cells::absorb(const cell_column& other, const renumbering& from) {
  sums.absorb(static_cast<const sum_cells&>(other).sums, from.other_groups, from.numbers,
              from.groups);
}

void extreme_cells::absorb(const cell_column& other, const renumbering& from) {
  vec values(set_);
  for_each_vector(from.other_groups, [&](const group_id* ids, int count) {
    static_cast<const extreme_cells&>(other).best.get(ids, count, values);
    best.add({from.numbers + ids[0], count, from.groups}, values);
  });
}

void extreme_cells::write(wire_writer& out, std::size_t groups) const {
  vec values(set_);
  for_each_vector(groups, [&](const group_id* ids, int count) {
    best.get(ids, count, values);
    out.put_vector(best.type().held(), values, count);
  });
}

void extreme_cells::read(wire_reader& in, std::size_t groups) {
  vec values(set_);
  for_each_vector(groups, [&](const group_id* ids, int count) {
    in.get_vector(best.type(), values, count);
    best.add({ids, count, groups}, values);
  });
}

distinct_cells::distinct_cells(const data_type& type, const table_context& context)
    : counts(context.account),
      pairs_(std::array{type_of("l"), type}, context),
      owners_(context.set) {}

void distinct_cells::add(const located_rows& rows, const vec* a, const vec* /*b*/) {
  std::copy_n(rows.ids, rows.count, owners_.write<std::int64_t>());
  owners_.measure(rows.count);
  per_row<group_id> unused;
  pairs_.locate(std::array<const vec*, 2>{&owners_, a}, rows.count, unused.data());
}

void distinct_cells::seal(std::size_t groups) {
  counts = zeroed_array<std::int64_t>(counts.account(), groups);
  for (std::size_t pair = 0; pair < pairs_.size(); ++pair) {
    const std::int64_t* const codes = pairs_.codes_of(pair);
    if (codes[2] == 0) ++counts[codes[0]];
  }
}

void distinct_cells::absorb(const cell_column& other, const renumbering& from) {
  pairs_.absorb(static_cast<const distinct_cells&>(other).pairs_, from.numbers);
}

void distinct_cells::read(wire_reader& in, std::size_t groups) {
  pairs_.read(in);
  for (std::size_t pair = 0; pair < pairs_.size(); ++pair) {
    wire_reader::expect(static_cast<std::uint64_t>(pairs_.codes_of(pair)[0]) < groups);
  }
}

std::unique_ptr<cell_column> make_cells(const cell_plan& cell, const program& rows,
                                        const table_context& context) {
  using keeps = cell_plan::keeps;
  const data_type& type = rows[cell.a].type;
  switch (cell.what) {
    case keeps::nulls:
      return std::make_unique<count_cells>(context.account);
    case keeps::sum:
      return std::make_unique<sum_cells>(context.account, type.held(), held_as::whole);
    case keeps::products:
      return std::make_unique<sum_cells>(context.account, type.held(), rows[cell.b].type.held());
    case keeps::distinct:
      return std::make_unique<distinct_cells>(type, context);
    default:
      return std::make_unique<extreme_cells>(type, cell.what == keeps::greatest, context);
  }
}

}  // namespace sheaf::detail
