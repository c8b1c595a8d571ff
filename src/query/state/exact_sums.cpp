#include "exact_sums.hpp"

#include <sheaf/cpu/fold/exact_fold.hpp>

#include <cmath>

#include "splitting.hpp"

namespace sheaf::detail {

struct lone_sum {
  exact_accumulator total;
  limb_window window;
};

namespace {

constexpr wide lane_input_limit = wide{1} << lane_input_bits;
/// Between these, a window's sums and its constants are normal doubles.
constexpr int lowest_unit = -1016;
constexpr int highest_unit = 888;
/// Units are so many bits apart, so that tables with like data tend to agree.
constexpr int unit_grid = 16;

wide largest_of(const vec& narrow) { return std::max(-wide{narrow.low}, wide{narrow.high}); }

/// The values as doubles, or null if that would round some.
const double* exact_doubles(const vec& values, held_as held, int count, vec& room) {
  if (held == held_as::real) return values.values<double>();
  if (values.is_broad() || largest_of(values) > terms::mask) return nullptr;
  std::copy_n(values.narrow(), count, room.write<double>());
  return room.values<double>();
}

/// Both halves of the plane of infinities, for those that were met.
wide counted(std::uint32_t met) { return (wide{met >> 1} << 64) | (met & 1); }

}  // namespace

exact_sums::exact_sums(held_as a, std::optional<held_as> b, lane_table& lanes, budget& account)
    : a_held_(a),
      b_held_(b.value_or(held_as::whole)),
      bias_(a == held_as::real || b == held_as::real ? fractional_bias : 0),
      lanes_(lanes),
      first_lane_(static_cast<int>(lanes.lanes())),
      limbs_(bias_ == 0 ? 1 : 2 + (2 * int{b.has_value()})),
      planes_(account) {
  if (bias_ == 0) windows_[0].unit = 0;
  for (int limb = 0; limb < limbs_; ++limb) lanes.add_lane(lane_table::keeps::sum);
}

exact_sums::~exact_sums() = default;

void exact_sums::add(const located_rows& rows, const vec& a, const vec* b, lane_inputs& inputs) {
  planes_.cover(rows.groups);
  for (int limb = 0; limb < limbs_; ++limb) inputs.clear(first_lane_ + limb);
  if (b != nullptr) {
    bias_ == 0 ? add_products(rows, a, *b, inputs) : add_real_products(rows, a, *b, inputs);
  } else if (bias_ == 0) {
    add_whole(rows, a, inputs);
  } else if (rows.groups == 1) {
    if (!lone_) lone_ = std::make_unique<lone_sum>();
    add_exactly(lone_->total, lone_->window, a.values<double>(), rows.count, a.set, far_reading());
  } else {
    add_real(rows, a, 0, inputs);
  }
}

void exact_sums::add_whole(const located_rows& rows, const vec& values, lane_inputs& inputs) {
  if (!values.is_broad() && largest_of(values) <= lane_input_limit) {
    inputs.borrow(first_lane_, values.narrow());
    return;
  }
  with_prefetch(
      rows.count, [&](int j) { return planes_.place(0, rows.ids[j]); },
      [&](int j) { planes_.add(0, rows.ids[j], values.whole_at(j)); });
}

void exact_sums::add_real(const located_rows& rows, const vec& values, int which,
                          lane_inputs& inputs) {
  int& scattered_for = windows_[which].scattered_for;
  if (scattered_for > 0) {
    --scattered_for;
  } else if (split(rows, values, which, inputs)) {
    return;
  } else {
    move_window(rows, values, which);
    if (split(rows, values, which, inputs)) return;
    scattered_for = 255;
  }
  inputs.clear(first_lane_ + (2 * which));
  inputs.clear(first_lane_ + (2 * which) + 1);
  add_to_planes(rows, values.values<double>(), values);
}

/// Returns false, and adds nothing, if many values don't fit.
bool exact_sums::split(const located_rows& rows, const vec& values, int which,
                       lane_inputs& inputs) {
  window& within = windows_[which];
  const double* const x = values.values<double>();
  std::int64_t* const low = inputs.write(first_lane_ + (2 * which));
  std::int64_t* const high = inputs.write(first_lane_ + (2 * which) + 1);
  const int count = rows.count;
  const splitter cut(within.unit);
  std::uint64_t misfit = 0;
  per_row<std::uint8_t> flags;
  values.compute([=, &misfit, &flags] {
    std::uint64_t any = 0;
    SHEAF_INDEPENDENT
    for (int j = 0; j < count; ++j) any |= cut(x[j], low[j], high[j]);
    misfit = any;
    if (any == 0) return;
    SHEAF_INDEPENDENT
    for (int j = 0; j < count; ++j) flags[j] = cut(x[j], low[j], high[j]) != 0 ? 1 : 0;
  });
  if (misfit != 0) {
    per_row<row_number> room;
    const std::span<const row_number> left = list_flagged<1>(flags.data(), count, room);
    // No window would hold those that aren't finite.
    const auto finite = std::ranges::count_if(left, [x](int j) { return std::isfinite(x[j]); });
    within.misfits += finite;
    if (finite > count / (within.used ? 4 : 64)) return false;
    per_row<group_id> ids;
    per_row<double> misfits;
    for (std::size_t k = 0; k < left.size(); ++k) {
      ids[k] = rows.ids[left[k]];
      misfits[k] = x[left[k]];
      low[left[k]] = high[left[k]] = 0;
    }
    add_to_planes({ids.data(), static_cast<int>(left.size()), rows.groups}, misfits.data(), values);
  }
  within.used = true;
  return true;
}

void exact_sums::move_window(const located_rows& rows, const vec& values, int which) {
  window& within = windows_[which];
  if (within.used && within.misfits < rows.groups) return;
  // The largest few may be outliers, such as marks for missing values.
  per_row<int> exponents;
  int count = 0;
  for (const double x : std::span(values.values<double>(), rows.count)) {
    const double_parts parts(x);
    if (parts.finite() && parts.mantissa != 0) exponents[count++] = parts.position;
  }
  const bool used = std::exchange(within.used, true);
  within.misfits = 0;
  if (count == 0) return;
  auto* const nearly_largest = exponents.begin() + (count - 1 - (count / 8));
  std::nth_element(exponents.begin(), nearly_largest, exponents.begin() + count);
  constexpr int headroom = 10;
  const int top = *nearly_largest - unit_exponent + 53 + headroom;
  const int unit = std::clamp(top - (2 * lane_input_bits), lowest_unit, highest_unit);
  const int on_grid = unit + ((usual_unit - unit) & (unit_grid - 1));
  if (on_grid == within.unit) return;
  for (group_id id = 0; used && id < rows.groups; ++id) {
    move_to_planes(id, 2 * which, 1);
    move_to_planes(id, (2 * which) + 1, 1);
  }
  within.unit = on_grid;
}

void exact_sums::add_to_planes(const located_rows& rows, const double* values, const vec& like) {
  const int count = rows.count;
  per_row<std::uint64_t> lows;
  per_row<std::int64_t> highs;
  per_row<std::uint64_t> planes;
  std::uint64_t not_finite = 0;
  like.compute([&, values, count] {
    std::uint64_t any = 0;
    for (int j = 0; j < count; ++j) {
      const auto bits = std::bit_cast<std::int64_t>(values[j]);
      const std::int64_t exponent = (bits >> 52) & 0x7FF;
      const std::int64_t infinite = -((exponent + 1) >> 11);
      const std::int64_t normal = (exponent + 0x7FF) >> 11;
      const std::int64_t magnitude =
          ((bits & ((std::int64_t{1} << 52) - 1)) | (normal << 52)) & ~infinite;
      const std::int64_t mantissa = (magnitude ^ (bits >> 63)) - (bits >> 63);
      // A zero goes with the usual values.
      const std::int64_t position =
          (magnitude == 0 ? 1023 : exponent - normal) + (fractional_bias - unit_exponent);
      lows[j] = static_cast<std::uint64_t>(mantissa) << (position & 63);
      highs[j] = (mantissa >> 1) >> (63 - (position & 63));
      planes[j] = position >> 6;
      any |= infinite;
    }
    not_finite = any;
  });
  const group_id* const ids = rows.ids;
  const auto add_term = [&](int j) {
    planes_.add(static_cast<int>(planes[j]), ids[j], (wide{highs[j]} << 64) | lows[j]);
  };
  if (rows.groups * sizeof(wide) > cached_bytes / 16) {
    with_prefetch(count, [&](int j) { return planes_.place(planes[j], ids[j]); }, add_term);
  } else {
    for (int j = 0; j < count; ++j) add_term(j);
  }
  for (int j = 0; j < count && not_finite != 0; ++j) {
    const double_parts parts(values[j]);
    if (!parts.finite()) planes_.add(sum_planes::infinite, ids[j], counted(parts.kind()));
  }
}

void exact_sums::add_products(const located_rows& rows, const vec& a, const vec& b,
                              lane_inputs& inputs) {
  if (a.is_broad() || b.is_broad()) {
    for (int j = 0; j < rows.count; ++j) add_product_by_terms(rows.ids[j], a, b, j);
    return;
  }
  const std::int64_t* const x = a.narrow();
  const std::int64_t* const y = b.narrow();
  if (largest_of(a) * largest_of(b) > lane_input_limit) {
    for (int j = 0; j < rows.count; ++j) planes_.add(0, rows.ids[j], wide{x[j]} * y[j]);
    return;
  }
  a.compute([x, y, to = inputs.write(first_lane_), count = rows.count] {
    SHEAF_INDEPENDENT
    for (int j = 0; j < count; ++j) to[j] = x[j] * y[j];
  });
}

void exact_sums::add_real_products(const located_rows& rows, const vec& a, const vec& b,
                                   lane_inputs& inputs) {
  const int count = rows.count;
  vec rounded_part(a.set);
  vec lost_part(a.set);
  vec converted(a.set);
  const double* const x = exact_doubles(a, a_held_, count, converted);
  const double* const y = exact_doubles(b, b_held_, count, converted);
  per_row<std::uint8_t> exact{};
  if (x != nullptr && y != nullptr) {
    a.compute([&exact, x, y, count, high = rounded_part.write<double>(),
               low = lost_part.write<double>()] {
      SHEAF_INDEPENDENT
      for (int j = 0; j < count; ++j)
        exact[j] = sheaf_multiply_exactly(x[j], y[j], &high[j], &low[j]);
    });
    add_real(rows, rounded_part, 0, inputs);
    add_real(rows, lost_part, 1, inputs);
  }
  for_each_flagged<0>(exact.data(), count,
                      [&](int j) { add_product_by_terms(rows.ids[j], a, b, j); });
}

void exact_sums::add_product_by_terms(group_id id, const vec& a, const vec& b, int row) {
  const terms x(a, a_held_, row);
  const terms y(b, b_held_, row);
  for (int p = 0; p < x.count; ++p) {
    for (int q = 0; q < y.count; ++q) {
      const wide product = wide{x.mantissas[p]} * y.mantissas[q];
      const int position = x.exponent + y.exponent + ((p + q) * terms::digits) + bias_;
      planes_.add_term(id, static_cast<std::int64_t>(product) & terms::mask, position);
      planes_.add_term(id, static_cast<std::int64_t>(product >> terms::digits),
                       position + terms::digits);
    }
  }
}

void exact_sums::move_to_planes(group_id id, int limb, std::int64_t least) {
  std::int64_t& held = lanes_.at(first_lane_ + limb, id);
  if (held >= least || held <= -least)
    planes_.add_term(id, std::exchange(held, 0), position_of(limb));
}

void exact_sums::carry(group_ids ids) {
  // Those that are halfway would soon call for another pass.
  for (int limb = 0; limb < limbs_; ++limb) {
    for (const group_id id : ids) move_to_planes(id, limb, lane_limit / 2);
  }
}

void exact_sums::absorb(const located_rows& rows, const cell_column& other, group_ids from,
                        lane_inputs& inputs) {
  const auto& theirs = static_cast<const exact_sums&>(other);
  planes_.cover(rows.groups);
  for (int limb = 0; limb < limbs_; ++limb) {
    window& within = windows_[limb / 2];
    if (!within.used) within = theirs.windows_[limb / 2];
    const int lane = first_lane_ + limb;
    theirs.lanes_.get(lane, from, inputs.write(lane));
    if (position_of(limb) == theirs.position_of(limb)) continue;
    for (int j = 0; j < rows.count; ++j)
      planes_.add_term(rows.ids[j], inputs[lane][j], theirs.position_of(limb));
    inputs.clear(lane);
  }
  planes_.absorb(rows, theirs.planes_, from);
}

void exact_sums::add_folded(const located_rows& rows, const folded_cell& folded,
                            lane_inputs& inputs) {
  planes_.cover(rows.groups);
  const vec& values = *folded.values;
  if (folded.infinity != no_infinity) {
    for_each_located(rows.ids, rows.count, [&](group_id id, int j) {
      if (values.narrow()[j] != 0) planes_.add(sum_planes::infinite, id, counted(folded.infinity));
    });
    return;
  }
  window& within = windows_[folded.part];
  if (!std::exchange(within.used, true) && bias_ != 0) {
    const int on_grid = folded.exponent - ((folded.exponent - usual_unit) & (unit_grid - 1));
    within.unit = std::clamp(on_grid, lowest_unit, highest_unit);
  }
  std::int64_t* const low = inputs.accumulate(first_lane_ + (2 * folded.part));
  std::int64_t* const high =
      limbs_ > 1 ? inputs.accumulate(first_lane_ + (2 * folded.part) + 1) : nullptr;
  // A few terms of 57 bits still make an input that lanes can take.
  const int shift = folded.exponent - within.unit;
  const int room = shift >= 0 ? 57 + (high != nullptr ? lane_input_bits : 0) - shift : 0;
  for (int j = 0; j < rows.count; ++j) {
    const wide value = values.whole_at(j);
    if (value == 0) continue;
    if (room <= 0 || (value < 0 ? ~value : value) >> room != 0) {
      planes_.add_term(rows.ids[j], static_cast<std::int64_t>(value & terms::mask),
                       folded.exponent + bias_);
      planes_.add_term(rows.ids[j], static_cast<std::int64_t>(value >> terms::digits),
                       folded.exponent + terms::digits + bias_);
    } else if (high == nullptr) {
      low[j] += static_cast<std::int64_t>(value << shift);
    } else {
      low[j] += static_cast<std::int64_t>((value << shift) & (lane_input_limit - 1));
      high[j] += static_cast<std::int64_t>((value << shift) >> lane_input_bits);
    }
  }
}

void exact_sums::seal(std::size_t groups) {
  planes_.cover(groups);
  if (const std::unique_ptr<lone_sum> lone = std::move(lone_)) {
    const std::uint32_t met = lone->total.for_each_limb([this](std::int64_t limb, int position) {
      planes_.add_term(0, limb, position - unit_exponent + bias_);
    });
    planes_.add(sum_planes::infinite, 0, counted(met));
  }
  planes_.seal();
}

void exact_sums::write(wire_writer& out, std::size_t groups) const {
  for (const window& one : windows_) out.put(one.unit);
  for (group_id id = 0; id < groups; ++id) {
    for (int limb = 0; limb < limbs_; ++limb) out.put(lanes_.at(first_lane_ + limb, id));
    planes_.for_each_term(id, [&](int plane, wide value) {
      out.put(static_cast<std::uint8_t>(plane));
      out.put(value);
    });
    out.put(std::uint8_t{sum_planes::count});
  }
}

void exact_sums::read(wire_reader& in, std::size_t groups) {
  planes_.cover(groups);
  for (window& one : windows_) {
    const int unit = in.get<int>();
    wire_reader::expect(bias_ == 0 ? unit == one.unit
                                   : unit >= lowest_unit && unit <= highest_unit);
    one = {.unit = unit, .used = true};
  }
  for (group_id id = 0; id < groups; ++id) {
    for (int limb = 0; limb < limbs_; ++limb) {
      const std::int64_t held = lanes_.at(first_lane_ + limb, id) = in.get<std::int64_t>();
      wire_reader::expect(held >= -lane_limit && held < lane_limit);
    }
    for (int plane = in.get<std::uint8_t>(); plane != sum_planes::count;
         plane = in.get<std::uint8_t>()) {
      wire_reader::expect(plane < sum_planes::count);
      planes_.add(plane, id, in.get<wide>());
    }
  }
}

}  // namespace sheaf::detail
