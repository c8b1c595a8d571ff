// Makes guesses from partial tables, for a merge.
#pragma once

#include <map>

#include "../state/exact_sums.hpp"
#include "../state/group_table.hpp"
#include "launch.hpp"
#include "survey.hpp"

namespace sheaf::detail {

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
  /// No sum of products of doubles has a higher bit.
  static constexpr int highest_top = 2200;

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
    if (cell.what == cell_plan::keeps::nulls &&
        table.cells<null_cells>(place).counts.capacity() > 0)
      nullable[cell.a] = true;
    if (!cell.is_sum()) return;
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

}  // namespace sheaf::detail
