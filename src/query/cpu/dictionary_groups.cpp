#include "dictionary_groups.hpp"

namespace sheaf::detail {
namespace {

constexpr std::int64_t most_codes = 1 << 18;
/// With fewer rows for each code, most would be looked up by their values anyway.
constexpr std::int64_t useful_rows_per_code = 4;

}  // namespace

void dictionary_groups::enter(const batch& from, std::int64_t number) {
  if (std::exchange(batch_, number) == number) return;
  index_columns_.clear();
  places_.clear();
  entries_.clear();
  std::int64_t codes = 1;
  for (const int key : plan_.keys) {
    const step& one = plan_.rows[plan_.carried[key]];
    const std::int64_t entries = one.does == op::input ? from.columns[one.place].entries() : 0;
    if (entries == 0 || entries >= std::min(most_codes, from.rows / useful_rows_per_code) / codes)
      return;
    codes *= entries + 1;
    places_.push_back(one.place);
    entries_.push_back(entries);
  }
  if (places_.empty()) return;
  for (const int place : places_) index_columns_.push_back(from.columns[place].indices());
  known_.assign(codes, 0);
  if (only_key_.empty()) find_readers();
}

void dictionary_groups::find_readers() {
  only_key_.resize(plan_.columns.size());
  for (const int place : places_) only_key_[place] = true;
  const auto note_use = [this](int number) {
    if (number != no_step && plan_.rows[number].does == op::input)
      only_key_[plan_.rows[number].place] = false;
  };
  for (int k = 0; k < plan_.rows.size(); ++k) {
    std::ranges::for_each(plan_.rows[k].in, note_use);
    note_use(plan_.rows[k].guard);
  }
  for (const cell_plan& cell : plan_.cells) {
    note_use(plan_.carried[cell.a]);
    if (cell.b != no_step) note_use(plan_.carried[cell.b]);
  }
}

/// A code has a digit for each key: 0 for a null, or else its index plus one.
bool dictionary_groups::find_codes(const row_set& rows) {
  std::int64_t* const codes = codes_.write<std::int64_t>();
  std::fill_n(codes, rows.count, 0);
  for (std::size_t k = 0; k < index_columns_.size(); ++k) {
    index_columns_[k].load(rows, indices_, indices_);
    if (indices_.is_broad() || indices_.low < 0 || indices_.high >= entries_[k]) return false;
    indices_.compute([codes, base = entries_[k] + 1, x = indices_.narrow(), valid = indices_.valid,
                      count = rows.count] {
      SHEAF_INDEPENDENT
      for (int j = 0; j < count; ++j)
        codes[j] = (codes[j] * base) + x[j] + (valid != nullptr ? valid[j] : 1);
    });
  }
  return true;
}

bool dictionary_groups::locate(const batch& from, const row_set& rows, group_table& table,
                               table_room& room, group_id* ids) {
  if (index_columns_.empty() || !find_codes(rows)) return false;
  const std::int64_t* const codes = codes_.narrow();
  if (!look_up(known_.data(), codes, rows.count, ids, room.keys.ahead)) return true;

  per_row<row_number> fresh;
  per_row<std::int64_t> picked;
  int count = 0;
  for (int j = 0; j < rows.count; ++j) {
    fresh[count] = j;
    picked[count] = rows.picked != nullptr ? rows.picked[j] : j;
    count += static_cast<int>(ids[j] >> 31);
  }
  for (std::size_t k = 0; k < places_.size(); ++k)
    from.columns[places_[k]].load({rows.first, count, picked.data()}, room.keys.values[k],
                                  indices_);
  per_row<group_id> found;
  table.locate(room.keys.value_pointers, count, found.data(), room);
  for (int k = 0; k < count; ++k) known_[codes[fresh[k]]] = (ids[fresh[k]] = found[k]) + 1;
  return true;
}

}  // namespace sheaf::detail
