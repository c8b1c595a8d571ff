// Merges partial tables on a device. Their groups become entries of one layout, and each block
// loads one table, or a piece of a large one. The host merges what has no lanes or doesn't fit
// them.
#include "../state/exact_sums.hpp"
#include "../state/extremes.hpp"
#include "run.hpp"
#include "survey.hpp"
#include "table_reader.hpp"

namespace sheaf::detail {
namespace {

using keeps = cell_plan::keeps;
using holds = lane_plan::holds;

/// A block has fewer entries than a scan's has rows, so their lanes may be that much larger.
constexpr std::size_t block_entries = sheaf_most_block_rows >> 4;
constexpr std::int64_t most_in_lane = std::int64_t{1} << (sheaf_limb_bits + 4);
/// No sum of products of doubles has a higher bit.
constexpr int highest_top = 2200;

bool is_sum(const cell_plan& cell) {
  return cell.what == keeps::sum || cell.what == keeps::products;
}

/// The terms of a cell's sums, by their highest bit.
class term_census {
 public:
  void add(wide value, int exponent) {
    bit_span bits;
    bits.add(value, exponent);
    if (bits.top > highest_top) return;
    auto& [count, low] = by_top_.try_emplace(bits.top, 0, bits.low).first->second;
    ++count;
    ++total_;
    low = std::min(low, bits.low);
  }

  /// It holds the terms near the median one.
  sum_window window() const {
    if (total_ == 0) return {};
    auto median = by_top_.begin();
    for (std::int64_t below = median->second.first; 2 * below < total_;)
      below += (++median)->second.first;
    bit_span held;
    for (const auto& [top, terms] : by_top_) {
      if (std::abs(top - median->first) <= survey::farthest_bits)
        held = {std::min(held.low, terms.second), top};
    }
    const int limbs = survey::limbs_for(held.top - held.low, 1);
    return {std::max(held.low, held.top - (limbs * sheaf_limb_bits)), limbs};
  }

 private:
  /// Their count, and their lowest bit.
  std::map<int, std::pair<std::int64_t, int>> by_top_;
  std::int64_t total_ = 0;
};

/// Looks at all groups, so its guesses are right wherever a layout can be.
class table_survey {
 public:
  table_survey(const plan& of, budget& account, isa set)
      : texts(of, account, set),
        nullable(of.carried.size()),
        numberers(of.keys.size()),
        of_(of),
        keys_(of),
        terms_(of.cells.size()) {
    guessed_.sums.resize(of.cells.size());
    guessed_.groups = guessed_.rows = 0;
    for (std::size_t k = 0; k < of.keys.size(); ++k) {
      if (of.type_of_carried(of.keys[k]).held() == held_as::text)
        numberers[k] = std::make_unique<text_numberer>(texts, of.keys[k]);
    }
  }

  void add(const group_table& table) {
    table_room room(table);
    for_each_vector(table.size(), [&](group_ids ids) {
      table.groups().values_of(ids, room.keys);
      add_keys(room.keys, count_of(ids));
      for (int k = 0; k < std::ssize(of_.cells); ++k) add_cells(table, k, ids);
    });
    guessed_.groups = std::max(guessed_.groups, std::ssize(table));
    guessed_.rows += std::ssize(table);
  }

  guesses guess() const {
    guesses made = guessed_;
    made.broad = true;
    made.keys = keys_.ranges(texts, 0);
    for (std::size_t k = 0; k < terms_.size(); ++k) made.sums[k].windows[0] = terms_[k].window();
    return made;
  }

  numbered_texts texts;
  std::vector<bool> nullable;
  /// For each key that is text.
  std::vector<std::unique_ptr<text_numberer>> numberers;

 private:
  void add_keys(const key_room& keys, int count) {
    keys_.add(keys.value_pointers, count);
    per_row<group_id> unused;
    for (std::size_t k = 0; k < of_.keys.size(); ++k) {
      if (keys.values[k].valid != nullptr) nullable[of_.keys[k]] = true;
      if (numberers[k]) numberers[k]->number(keys.values[k], count, unused.data());
    }
  }

  void add_cells(const group_table& table, int place, group_ids ids) {
    const cell_plan& cell = of_.cells[place];
    if (cell.what == keeps::nulls && table.cells<null_cells>(place).counts.capacity() > 0)
      nullable[cell.a] = true;
    if (!is_sum(cell)) return;
    for (const group_id id : ids) {
      const auto note = [&](wide value, int exponent) { terms_[place].add(value, exponent); };
      if (table.cells<exact_sums>(place).for_each_scaled_term(id, note) != no_infinity)
        guessed_.sums[place].infinities = true;
    }
  }

  const plan& of_;
  key_extents keys_;
  std::vector<term_census> terms_;
  guesses guessed_;
};

/// Writes a vector of groups as entries.
class entry_encoder {
 public:
  entry_encoder(const plan& of, const table_layout& layout, const guesses& guessed,
                table_survey& seen, isa set)
      : of_(of), layout_(layout), guessed_(guessed), seen_(seen), keys_(of.keys.size(), set) {}

  /// `to` is cleared. Groups that don't fit get no rows there, and are added to `left`.
  void encode(const group_table& table, group_ids ids, std::uint64_t* to,
              std::vector<group_id>& left) {
    to_ = to;
    fits_.fill(true);
    table.groups().values_of(ids, keys_);
    for (std::size_t k = 0; k < layout_.keys.size(); ++k) write_key(k, count_of(ids));
    for (int k = 0; k < std::ssize(of_.cells); ++k) {
      for (int j = 0; j < count_of(ids) && is_sum(of_.cells[k]); ++j)
        write_sum(table.cells<exact_sums>(k), k, ids[j], j);
    }
    for (std::size_t lane = 0; lane < layout_.lanes.size(); ++lane) write_lane(table, lane, ids);
    for (int j = 0; j < count_of(ids); ++j) {
      for (int k = 0; k < layout_.key_words; ++k)
        fits_[j] = (word(j, k) ^= sheaf_key_mark()) != 0 && fits_[j];
      for (std::size_t lane = 0; lane < layout_.sums; ++lane)
        fits_[j] = fits_[j] && lane_of(j, lane) + most_in_lane <= 2 * most_in_lane;
      if (fits_[j]) continue;
      lane_of(j, 0) = 0;
      left.push_back(ids[j]);
    }
  }

  std::size_t width() const { return layout_.key_words + layout_.lanes.size(); }

 private:
  std::uint64_t& word(int j, std::size_t k) const { return to_[(j * width()) + k]; }
  std::uint64_t& lane_of(int j, std::size_t lane) const {
    return word(j, layout_.key_words + lane);
  }

  wide key_at(std::size_t k, int j, const group_id* numbers) const {
    const vec& values = keys_.values[k];
    if (!values.is_valid(j)) return 0;
    if (seen_.numberers[k]) return numbers[j];
    return of_.type_of_carried(of_.keys[k]).is == kind::real
               ? sheaf_real_key(values.values<double>()[j])
               : values.whole_at(j);
  }

  void write_key(std::size_t k, int count) {
    const key_plan& key = layout_.keys[k];
    per_row<group_id> numbers;
    if (seen_.numberers[k]) seen_.numberers[k]->number(keys_.values[k], count, numbers.data());
    for (int j = 0; j < count; ++j) {
      const bool valid = keys_.values[k].is_valid(j);
      const wide value = key_at(k, j, numbers.data());
      const auto low = static_cast<std::uint64_t>(value);
      if (layout_.direct) {
        word(j, 0) += (valid ? low - key.range.least : key.range.span) * key.stride;
        continue;
      }
      word(j, key.first_word) = low;
      if (key.words > 1) word(j, key.first_word + 1) = static_cast<std::uint64_t>(value >> 64);
      if (!valid) word(j, layout_.key_words - 1) |= std::uint64_t{1} << k;
    }
  }

  std::size_t first_lane(holds what, int cell) const {
    return std::ranges::find_if(
               layout_.lanes,
               [=](const lane_plan& one) { return one.what == what && one.cell == cell; }) -
           layout_.lanes.begin();
  }

  void write_sum(const exact_sums& sums, int cell, group_id id, int j) {
    const sum_window& window = guessed_.sums[cell].windows[0];
    const std::size_t first = first_lane(holds::limb, cell);
    const std::uint32_t met = sums.for_each_scaled_term(id, [&](wide value, int exponent) {
      bit_span bits;
      bits.add(value, exponent);
      fits_[j] = fits_[j] && bits.low >= window.unit &&
                 bits.top <= window.unit + (window.limbs * sheaf_limb_bits);
      const unsigned_wide size = value < 0 ? -static_cast<unsigned_wide>(value) : value;
      for (int limb = 0; limb < window.limbs; ++limb) {
        const int below = window.unit + (limb * sheaf_limb_bits) - exponent;
        if (std::abs(below) >= 128) continue;
        const auto part = static_cast<std::uint64_t>(below >= 0 ? size >> below : size << -below) &
                          ((std::uint64_t{1} << sheaf_limb_bits) - 1);
        lane_of(j, first + limb) += value < 0 ? -part : part;
      }
    });
    if (met == no_infinity) return;
    lane_of(j, first_lane(holds::infinity, cell)) = met & plus_infinity;
    lane_of(j, first_lane(holds::infinity, cell) + 1) = met & minus_infinity;
  }

  void write_lane(const group_table& table, std::size_t lane, group_ids ids) {
    const lane_plan& planned = layout_.lanes[lane];
    per_row<std::int64_t> numbers;
    if (planned.what == holds::rows) {
      table.count_rows(ids, numbers.data());
    } else if (planned.what == holds::nulls) {
      const zeroed_array<std::int64_t>& counts = table.cells<null_cells>(planned.cell).counts;
      std::ranges::transform(ids, numbers.begin(), [&](group_id id) { return counts.get(id); });
    } else if (planned.what == holds::score) {
      table.cells<extremes>(planned.cell).get_scores(ids, numbers.data());
    } else {
      return;
    }
    for (int j = 0; j < count_of(ids); ++j) lane_of(j, lane) = numbers[j];
  }

  const plan& of_;
  const table_layout& layout_;
  const guesses& guessed_;
  table_survey& seen_;
  key_room keys_;
  std::uint64_t* to_ = nullptr;
  per_row<bool> fits_{};
};

}  // namespace

void merge_tables(const device& on, std::span<const group_table* const> tables, query_state& state,
                  const check_in& pause, device_report* report) {
  const session_pool::lease opened = on.sessions().take();
  const plan& of = *state.planned;
  const isa set = on.host.instructions();
  table_survey seen(of, state.account, set);
  for (const group_table* one : tables) seen.add(*one);
  const guesses guessed = seen.guess();
  const table_layout layout(of, guessed, seen.nullable, opened->limits, state.strategy);

  entry_encoder encoder(of, layout, guessed, seen, set);
  const std::size_t words = sheaf_header_words + (guessed.rows * encoder.width());
  const zeroed_array<std::uint64_t> entries(state.account, words);
  std::vector<std::uint64_t> starts;
  std::size_t written = 0;
  std::unique_ptr<group_table> on_host = state.make_table(set, 0);
  table_room room(*on_host);
  for (const group_table* one : tables) {
    std::vector<group_id> left;
    for_each_vector(one->size(), [&](group_ids ids) {
      pause();
      if (ids[0] % block_entries == 0) starts.push_back(written);
      encoder.encode(*one, ids, &entries[sheaf_header_words + (written * encoder.width())], left);
      written += ids.size();
      if (!layout.paired.empty()) on_host->absorb_cells(*one, ids, layout.paired, room);
    });
    for_each_vector_of(left, [&](group_ids ids) { on_host->absorb(*one, ids, room); });
    opened->report.host_rows += std::ssize(left);
  }
  starts.push_back(written);
  on_host->seal();
  if (on_host->size() > 0) state.tables.push_back(std::move(on_host));

  const session::block source =
      opened->upload<std::uint64_t>({entries.data(), words}, "the partial tables");
  const auto merged = device_table::of_groups(*opened, state.account, layout, written);
  merged->merge(layout, *source, starts, false, guessed.groups);
  table_reader reader(on.host, state, pause);
  reader.read_groups(*merged, layout, seen.texts);
  reader.finish();
  opened->report.rows = guessed.rows;
  opened->report.strategies = {layout.strategy()};
  if (report != nullptr) *report = std::move(opened->report);
}

}  // namespace sheaf::detail
