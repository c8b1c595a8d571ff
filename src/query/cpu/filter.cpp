#include "filter.hpp"

#include <numeric>

#include "../../columns/flags.hpp"

namespace sheaf::detail {

row_filter::row_filter(const plan& of, isa set) : plan_(of), picked_(set) {
  stages_.reserve(of.filters.size());
  for (const filter_plan& one : of.filters) stages_.emplace_back(one.steps, set);
}

row_set row_filter::apply(const batch& from, row_set rows, vec& spare, read_ahead& ahead) {
  const int all = rows.count;
  const auto are_many = [&] { return rows.count > all / 10; };
  const auto load = [&](int place, vec& out) { from.columns[place].load(rows, out, spare); };
  mostly_read_ = 0;
  for (std::size_t k = 0; k < stages_.size() && rows.count > 0; ++k) {
    if (are_many()) mostly_read_ = plan_.filters[k].columns_so_far;
    stages_[k].run(rows.count, load);
    ahead.advance(4);
    rows = keep(rows, all, stages_[k][plan_.filters[k].keep]);
    ahead.advance(4);
  }
  if (are_many()) mostly_read_ = static_cast<int>(from.columns.size());
  return rows;
}

row_set row_filter::keep(const row_set& rows, int all, const vec& truths) {
  if (truths.low > 0 && truths.valid == nullptr) return rows;
  const int count = rows.count;
  per_row<std::uint8_t> flags;
  int kept = 0;
  truths.compute([&flags, &kept, count, x = truths.narrow()] {
    std::int64_t sum = 0;
    for (int j = 0; j < count; ++j) sum += x[j];
    for (int j = 0; j < count; ++j) flags[j] = x[j];
    kept = static_cast<int>(sum);
  });
  if (kept == count) return rows;

  std::int64_t* const picked = picked_.write<std::int64_t>();
  if (kept < all - (all / 4)) {
    std::int64_t* to = picked;
    if (rows.picked == nullptr) {
      for_each_flagged<1>(flags.data(), count, [&](int j) { *to++ = j; });
    } else {
      for_each_flagged<1>(flags.data(), count, [&](int j) { *to++ = picked[j]; });
    }
    return {rows.first, kept, picked};
  }

  // The last rows that are kept take the places of the few that aren't.
  if (rows.picked == nullptr)
    picked_.compute([picked, count] { std::iota(picked, picked + count, 0); });
  per_row<row_number> last;
  const row_number* next = list_flagged<1>(&flags[kept], count - kept, last).data();
  for_each_flagged<0>(flags.data(), kept, [&](int j) { picked[j] = picked[kept + *next++]; });
  picked_.compute([&flags, picked, kept] {
    for (int j = 0; j < kept; ++j) flags[j] = picked[j] != j ? 1 : 0;
  });
  return {rows.first, kept, picked, all, list_flagged<1>(flags.data(), kept, holes_)};
}

}  // namespace sheaf::detail
