#include "filter.hpp"

#include <climits>
#include <numeric>

#include "../../columns/flags.hpp"

namespace sheaf::detail {

row_filter::stage::stage(const filter_plan& of, isa set)
    : range(range_filter::of(of)), values(set), picks(set), waiting(set) {
  if (!range) steps.emplace(of.steps, set);
}

row_filter::row_filter(const plan& of, isa set) : plan_(of) {
  stages_.reserve(of.filters.size());
  for (const filter_plan& one : of.filters) stages_.emplace_back(one, set);
}

row_set row_filter::run_stage(std::size_t k, const batch& from, const row_set& rows, int all,
                              vec& spare, read_ahead& ahead) {
  stage& one = stages_[k];
  const auto load = [&](int place, vec& out) { from.columns[place].load(rows, out, spare); };
  alignas(cache_line) per_row<std::uint8_t> flags;
  if (one.range) {
    load(one.range->place, one.values);
    one.range->flag(one.values, rows.count, flags.data());
  } else if (one.steps) {
    one.steps->run(rows.count, load);
    const vec& truths = (*one.steps)[plan_.filters[k].keep];
    truths.compute([&flags, count = rows.count, x = truths.narrow()] {
      for (int j = 0; j < count; ++j) flags[j] = x[j];
    });
  }
  ahead.advance(4);
  const row_set kept = one.keep(rows, all, flags);
  ahead.advance(4);
  return kept;
}

row_set row_filter::apply(const batch& from, row_set rows, vec& spare, read_ahead& ahead) {
  const int all = rows.count;
  for (std::size_t k = 0; k < stages_.size() && rows.count > 0; ++k)
    rows = run_stage(k, from, rows, all, spare, ahead);
  return rows;
}

void row_filter::feed(const batch& from, row_set rows, vec& spare, read_ahead& ahead,
                      row_sink sink) {
  mostly_read_ = pass_from(0, rows, rows.count, {from, spare, ahead, sink});
}

void row_filter::drain(const batch& from, vec& spare, read_ahead& ahead, row_sink sink) {
  for (std::size_t k = 0; k < stages_.size(); ++k) pass_waiting(k, {from, spare, ahead, sink});
}

/// Those that stage k and all before it read. Past the last stage, all are read.
int row_filter::columns_up_to(std::size_t k) const {
  return k < stages_.size() ? plan_.filters[k].columns_so_far
                            : static_cast<int>(plan_.columns.size());
}

// NOLINTBEGIN(misc-no-recursion): each call is for a later stage.
int row_filter::pass_from(std::size_t k, row_set rows, int all, const passage& way) {
  for (; k < stages_.size(); ++k) {
    rows = run_stage(k, way.from, rows, all, way.spare, way.ahead);
    if (rows.count == 0) return columns_up_to(k);
    if (rows.picked == nullptr || rows.count > std::min(all / 5, vector_rows / 2)) continue;

    stage& one = stages_[k];
    if (one.waiting_count + rows.count > vector_rows) pass_waiting(k, way);
    one.waiting.compute([rows, to = one.waiting.write<std::int64_t>() + one.waiting_count] {
      SHEAF_INDEPENDENT
      for (int j = 0; j < rows.count; ++j) to[j] = rows.first + rows.picked[j];
    });
    one.waiting_count += rows.count;
    for (int place = columns_up_to(k); place < columns_up_to(k + 1); ++place)
      way.from.columns[place].prefetch_rows(rows);
    return columns_up_to(k);
  }
  way.sink(rows);
  return columns_up_to(k);
}

void row_filter::pass_waiting(std::size_t k, const passage& way) {
  const int count = std::exchange(stages_[k].waiting_count, 0);
  if (count > 0) pass_from(k + 1, {0, count, stages_[k].waiting.narrow()}, INT_MAX, way);
}
// NOLINTEND(misc-no-recursion)

row_set row_filter::stage::keep(const row_set& rows, int all, per_row<std::uint8_t>& flags) {
  const int count = rows.count;
  int kept = 0;
  picks.compute([&flags, &kept, count] {
    std::uint16_t sum = 0;
    for (int j = 0; j < count; ++j) sum += flags[j];
    kept = sum;
  });
  if (kept == count) return rows;
  if (kept == 0) return {rows.first, 0};

  std::int64_t* const picked = picks.write<std::int64_t>();
  per_row<row_number> room;
  if (kept < all - (all / 4)) {
    const std::span<const row_number> listed = list_flagged<1>(flags.data(), count, room);
    if (rows.picked == nullptr) {
      picks.compute([listed, picked] { std::ranges::copy(listed, picked); });
    } else {
      std::ranges::transform(listed, picked, [&rows](int j) { return rows.picked[j]; });
    }
    return {rows.first, kept, picked};
  }

  // The last rows that are kept take the places of the few that aren't.
  if (rows.picked == nullptr) {
    picks.compute([picked, count] { std::iota(picked, picked + count, 0); });
  } else {
    std::copy_n(rows.picked, count, picked);
  }
  const row_number* next = list_flagged<1>(&flags[kept], count - kept, room).data();
  for_each_flagged<0>(flags.data(), kept, [&](int j) { picked[j] = picked[kept + *next++]; });
  picks.compute([&flags, picked, kept] {
    for (int j = 0; j < kept; ++j) flags[j] = picked[j] != j ? 1 : 0;
  });
  return {rows.first, kept, picked, all, list_flagged<1>(flags.data(), kept, holes)};
}

}  // namespace sheaf::detail
