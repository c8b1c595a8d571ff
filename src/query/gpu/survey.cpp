#include "survey.hpp"

#include "../cpu/filter.hpp"
#include "../state/rounding.hpp"
#include "../state/splitting.hpp"
#include "launch.hpp"

namespace sheaf::detail {
namespace {

using keeps = cell_plan::keeps;

int digits_of(wide value) { return binary_digits_of(value < 0 ? ~value : value); }

/// A sample misses the rarest values, and more of those are small than large.
sum_window window_for(const bit_span& seen) {
  if (seen.empty()) return {-60, 2};
  const int needed = seen.top - seen.low;
  const int limbs = survey::limbs_for(needed + 12, 2);
  const int above = std::max(3, ((limbs * sheaf_limb_bits) - needed) / 4);
  // Beyond these, the constants that cut limbs aren't normal doubles.
  const int highest = 1022 - 52 - ((limbs - 1) * sheaf_limb_bits);
  return {std::clamp(seen.top + above - (limbs * sheaf_limb_bits), -unit_exponent, highest), limbs};
}

}  // namespace

void bit_span::add(wide value, int exponent) {
  if (value == 0) return;
  low = std::min(low, exponent + binary_digits_of(value & -static_cast<unsigned_wide>(value)) - 1);
  top = std::max(top, exponent + digits_of(value) + (value < 0 ? 1 : 0));
}

void key_extents::add(std::span<const vec* const> keys, int count) {
  for (std::size_t k = 0; k < keys.size(); ++k) {
    const held_as held = of_.type_of_carried(of_.keys[k]).held();
    for (int j = 0; j < count && held != held_as::text; ++j) {
      if (!keys[k]->is_valid(j)) continue;
      const wide word = held == held_as::real ? sheaf_real_key(keys[k]->values<double>()[j])
                                              : keys[k]->whole_at(j);
      const auto [least, most] = extents_[k].value_or(std::pair{word, word});
      extents_[k] = {std::min(least, word), std::max(most, word)};
    }
  }
}

std::vector<key_range> key_extents::ranges(const numbered_texts& texts, int spare) const {
  std::vector<key_range> made(extents_.size());
  for (std::size_t k = 0; k < made.size(); ++k) {
    const data_type& type = of_.type_of_carried(of_.keys[k]);
    auto [least, most] = extents_[k].value_or(std::pair<wide, wide>{0, 0});
    if (type.held() == held_as::text) most = std::max<wide>(texts.size(of_.keys[k]), 1) - 1;
    if (least < INT64_MIN || most > INT64_MAX || most - least > INT32_MAX) continue;
    const wide room = (most - least + 8) * spare / 16;
    least -= type.held() == held_as::text ? 0 : room;
    most += room;
    if (type.is == kind::boolean) std::tie(least, most) = std::pair{0, 1};
    made[k] = {static_cast<std::uint64_t>(least), static_cast<std::uint64_t>(most - least + 1)};
  }
  return made;
}

int survey::limbs_for(int bits, int least) {
  // More would cost more than the host does.
  constexpr int most = 8;
  return std::clamp((bits + sheaf_limb_bits - 1) / sheaf_limb_bits, least, most);
}

void survey::add_values(const cell_plan& cell, std::span<const vec* const> carried, int count,
                        sum_values& to) const {
  const auto is_real = [this](int place) { return of_.type_of_carried(place).is == kind::real; };
  const auto real_at = [&](int place, int j) {
    return is_real(place) ? carried[place]->values<double>()[j]
                          : static_cast<double>(carried[place]->whole_at(j));
  };
  const bool products = cell.what == keeps::products;
  for (int j = 0; j < count; ++j) {
    if (!of_.sums_reals(cell)) {
      const int other = products ? digits_of(carried[cell.b]->whole_at(j)) : 0;
      to.spans[0].add(1, digits_of(carried[cell.a]->whole_at(j)) + other);
    } else if (products) {
      sheaf_multiply_exactly(real_at(cell.a, j), real_at(cell.b, j), &to.fresh[0].emplace_back(),
                             &to.fresh[1].emplace_back());
    } else if (std::isfinite(real_at(cell.a, j))) {
      to.fresh[0].push_back(real_at(cell.a, j));
    } else {
      to.infinities = true;
    }
  }
}

void survey::take_fresh(sum_values& sum, int part, bool typical) {
  std::vector<double> values = std::exchange(sum.fresh.at(part), {});
  std::erase(values, 0.0);
  if (values.empty()) return;
  const auto middle = values.begin() + (std::ssize(values) / 2);
  std::ranges::nth_element(values, middle, {}, [](double x) { return std::abs(x); });
  int usual = sum.usual.at(part).value_or(std::ilogb(*middle));
  if (typical && std::abs(std::ilogb(*middle) - usual) > farthest_bits) {
    usual = std::ilogb(*middle);
    sum.spans.at(part) = {};
  }
  sum.usual.at(part) = usual;
  for (const double x : values) {
    const double_parts parts(x);
    if (std::abs(std::ilogb(x) - usual) <= farthest_bits)
      sum.spans.at(part).add(parts.mantissa, parts.position - unit_exponent);
  }
}

void survey::add(std::span<const batch> sample, std::int64_t rows, bool typical) {
  budget account(INT64_MAX);
  group_index groups(of_.key_types(), {account, set_, grouping::automatic, map_places_for(0)});
  key_room room(of_.keys.size(), set_);
  row_filter filter(of_, set_);
  evaluator values(of_.rows, set_);
  std::vector<const vec*> carried(of_.carried.size());
  std::ranges::transform(of_.carried, carried.begin(), [&](int step) { return &values[step]; });
  vec spare(set_);

  std::int64_t seen = 0;
  for (const batch& from : sample) {
    const row_set kept = filter.apply(from, {0, static_cast<int>(from.rows)}, spare, room.ahead);
    if (kept.count == 0) continue;
    values.run(kept.count,
               [&](int place, vec& out) { from.columns[place].load(kept, out, spare); });
    broad = broad || std::ranges::any_of(carried, &vec::is_broad);
    std::array<const vec*, plan::most_keys> key_list;
    const std::span<const vec* const> keys = of_.keys_among<const vec*>(carried, key_list);
    per_row<group_id> ids;
    groups.locate(keys, kept.count, ids.data(), room);
    keys_.add(keys, kept.count);
    for (std::size_t k = 0; k < sums_.size(); ++k) {
      const cell_plan& cell = of_.cells[k];
      if (cell.is_sum()) add_values(cell, carried, kept.count, sums_[k]);
    }
    seen += kept.count;
  }
  for (sum_values& sum : sums_) {
    for (const int part : {0, 1}) take_fresh(sum, part, typical);
  }

  // n rows of g equally likely groups have about n^2 / 2g repeats.
  const auto distinct = static_cast<std::int64_t>(groups.size());
  const std::int64_t likely =
      distinct * seen / ((2 * std::max<std::int64_t>(seen - distinct, 0)) + 1);
  rows_ = std::max(rows_, rows);
  groups_ = std::min(rows_, std::max({groups_, distinct, likely}));
  samples_ += seen > 0 ? 1 : 0;
}

guesses survey::guess(const numbered_texts& texts) const {
  // Keys that have left a range once will go on, and each change costs a pass over the table.
  guesses made{broad, std::vector<sum_guess>(sums_.size()),
               keys_.ranges(texts, samples_ > 1 ? 8 : 1), groups_, rows_};
  if (samples_ == 0) std::ranges::fill(made.keys, key_range{});
  for (std::size_t k = 0; k < sums_.size(); ++k) {
    const cell_plan& cell = of_.cells[k];
    if (!cell.is_sum()) continue;
    const sum_values& seen = sums_[k];
    if (of_.sums_reals(cell)) {
      made.sums[k] = {{window_for(seen.spans[0])}, seen.infinities};
      if (cell.what == keeps::products) made.sums[k].windows[1] = window_for(seen.spans[1]);
    } else {
      made.sums[k].windows[0].limbs = std::min(limbs_for(std::max(seen.spans[0].top, 0) + 1, 1), 3);
    }
  }
  return made;
}

}  // namespace sheaf::detail
