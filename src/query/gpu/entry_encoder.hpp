// Writes the host's groups as a device's entries, a vector at a time.
#pragma once

#include "../state/extremes.hpp"
#include "table_layout.hpp"
#include "table_survey.hpp"

namespace sheaf::detail {

class entry_encoder {
 public:
  /// A block has fewer entries than a scan's has rows, so their lanes may be that much larger.
  static constexpr std::size_t block_entries = sheaf_most_block_rows >> 4;

  entry_encoder(const plan& of, const table_layout& layout, const guesses& guessed,
                table_survey& seen, isa set)
      : of_(of),
        layout_(layout),
        guessed_(guessed),
        seen_(seen),
        keys_(of.keys.size(), set),
        values_(set) {}

  /// `to` is cleared. Groups that don't fit get no rows there, and are added to `left`.
  void encode(const group_table& table, group_ids ids, std::uint64_t* to,
              std::vector<group_id>& left) {
    to_ = to;
    fits_.fill(true);
    table.groups().values_of(ids, keys_);
    for (std::size_t k = 0; k < layout_.keys.size(); ++k) write_key(k, count_of(ids));
    for (int k = 0; k < std::ssize(of_.cells); ++k) {
      for (int j = 0; j < count_of(ids) && of_.cells[k].is_sum(); ++j)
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
  using holds = lane_plan::holds;
  static constexpr std::uint64_t most_in_lane = std::uint64_t{1} << (sheaf_limb_bits + 4);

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
    } else if (planned.is_unsigned) {
      table.cells<extremes>(planned.cell).get(ids, values_);
      const bool greatest = of_.cells[planned.cell].what == cell_plan::keeps::greatest;
      for (int j = 0; j < count_of(ids); ++j) {
        const auto less = static_cast<std::int64_t>(values_.whole_at(j) + INT64_MIN);
        numbers[j] = values_.is_valid(j) ? sheaf_score(less, greatest) : 0;
      }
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
  vec values_;
  std::uint64_t* to_ = nullptr;
  per_row<bool> fits_{};
};

}  // namespace sheaf::detail
