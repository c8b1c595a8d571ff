#include "exact_sums.hpp"

#include <sheaf/cpu/fold/exact_fold.hpp>

#include <cmath>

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

/// A value as up to three terms of at most 53 bits and a sign.
struct terms {
  terms(const vec& from, held_as held, int row) {
    if (held == held_as::real) {
      const double_parts parts(from.values<double>()[row]);
      mantissas[0] = parts.finite() ? parts.mantissa : 0;
      exponent = parts.position - unit_exponent;
      count = mantissas[0] != 0 ? 1 : 0;
      return;
    }
    const wide value = from.whole_at(row);
    for (unsigned_wide rest = value < 0 ? -value : value; rest != 0; rest >>= digits) {
      mantissas[count++] = static_cast<std::int64_t>(rest & mask) * (value < 0 ? -1 : 1);
    }
  }

  static constexpr int digits = 53;
  static constexpr std::int64_t mask = (std::int64_t{1} << digits) - 1;
  std::array<std::int64_t, 3> mantissas;
  int exponent = 0;
  int count = 0;
};

wide largest_of(const vec& narrow) { return std::max(-wide{narrow.low}, wide{narrow.high}); }

/// Both halves of the plane of infinities, for those that were met.
wide counted(std::uint32_t met) { return (wide{met >> 1} << 64) | (met & 1); }

/// Adding 1.5 * 2^52 units to a value rounds it to whole units, and leaves their count in the sum's
/// low bits. What that rounding took is exact, and goes to the lower limb.
class splitter {
 public:
  explicit splitter(int unit) : low_(magic(unit)), high_(magic(unit + lane_input_bits)) {}

  /// Returns 0 if the limbs hold `x` exactly.
  [[gnu::always_inline]] std::uint64_t operator()(double x, std::int64_t& low,
                                                  std::int64_t& high) const {
    const double upper = x + high_;
    const double rest = x - (upper - high_);
    const double lower = rest + low_;
    high = static_cast<std::int64_t>(bits(upper) - bits(high_));
    low = static_cast<std::int64_t>(bits(lower) - bits(low_));
    return ((bits(upper) ^ bits(high_)) >> 52) | (bits(rest - (lower - low_)) << 1);
  }

 private:
  static std::uint64_t bits(double x) { return std::bit_cast<std::uint64_t>(x); }
  static double magic(int unit) { return std::ldexp(1.5, unit + 52); }

  double low_;
  double high_;
};

}  // namespace

exact_sums::exact_sums(held_as a, std::optional<held_as> b, lane_table& lanes, budget& account)
    : a_held_(a),
      b_held_(b.value_or(held_as::whole)),
      bias_(a == held_as::real || b == held_as::real ? fractional_bias : 0),
      lanes_(lanes),
      first_lane_(static_cast<int>(lanes.lanes())),
      limbs_(bias_ == 0 ? 1 : 2 * int{!b}),
      unit_(bias_ == 0 ? 0 : usual_unit),
      planes_(account) {
  for (int limb = 0; limb < limbs_; ++limb) lanes.add_lane(lane_table::keeps::sum);
}

exact_sums::~exact_sums() = default;

void exact_sums::add(const located_rows& rows, const vec& a, const vec* b, lane_inputs& inputs) {
  planes_.cover(rows.groups);
  for (int limb = 0; limb < limbs_; ++limb) inputs.clear(first_lane_ + limb);
  if (b != nullptr) {
    bias_ == 0 ? add_products(rows, a, *b, inputs) : add_products_by_terms(rows, a, *b);
  } else {
    bias_ == 0 ? add_whole(rows, a, inputs) : add_real(rows, a, inputs);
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

void exact_sums::add_real(const located_rows& rows, const vec& values, lane_inputs& inputs) {
  const double* const x = values.values<double>();
  if (rows.groups == 1) {
    if (!lone_) lone_ = std::make_unique<lone_sum>();
    add_exactly(lone_->total, lone_->window, x, rows.count, values.set, far_reading());
    return;
  }
  if (scattered_for_ > 0) {
    --scattered_for_;
  } else if (split(rows, values, inputs)) {
    return;
  } else {
    move_window(rows, values);
    if (split(rows, values, inputs)) return;
    scattered_for_ = 255;
  }
  inputs.clear(first_lane_);
  inputs.clear(first_lane_ + 1);
  add_to_planes(rows, x, values);
}

/// Returns false, and adds nothing, if many values don't fit.
bool exact_sums::split(const located_rows& rows, const vec& values, lane_inputs& inputs) {
  const double* const x = values.values<double>();
  std::int64_t* const low = inputs.write(first_lane_);
  std::int64_t* const high = inputs.write(first_lane_ + 1);
  const int count = rows.count;
  const splitter cut(unit_);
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
    misfits_ += left.size();
    if (std::ssize(left) > count / (lanes_used_ ? 4 : 64)) return false;
    per_row<group_id> ids;
    per_row<double> misfits;
    for (std::size_t k = 0; k < left.size(); ++k) {
      ids[k] = rows.ids[left[k]];
      misfits[k] = x[left[k]];
      low[left[k]] = high[left[k]] = 0;
    }
    add_to_planes({ids.data(), static_cast<int>(left.size()), rows.groups}, misfits.data(), values);
  }
  lanes_used_ = true;
  return true;
}

void exact_sums::move_window(const located_rows& rows, const vec& values) {
  if (lanes_used_ && misfits_ < rows.groups) return;
  // The largest few may be outliers, such as marks for missing values.
  per_row<int> exponents;
  int count = 0;
  for (const double x : std::span(values.values<double>(), rows.count)) {
    const double_parts parts(x);
    if (parts.finite() && parts.mantissa != 0) exponents[count++] = parts.position;
  }
  const bool used = std::exchange(lanes_used_, true);
  misfits_ = 0;
  if (count == 0) return;
  auto* const nearly_largest = exponents.begin() + (count - 1 - (count / 8));
  std::nth_element(exponents.begin(), nearly_largest, exponents.begin() + count);
  constexpr int headroom = 10;
  const int top = *nearly_largest - unit_exponent + 53 + headroom;
  const int unit = std::clamp(top - (2 * lane_input_bits), lowest_unit, highest_unit);
  const int on_grid = unit + ((usual_unit - unit) & (unit_grid - 1));
  if (on_grid == unit_) return;
  for (group_id id = 0; used && id < rows.groups; ++id) move_to_planes(id, 1);
  unit_ = on_grid;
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
    add_products_by_terms(rows, a, b);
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

void exact_sums::add_products_by_terms(const located_rows& rows, const vec& a, const vec& b) {
  const int count = rows.count;
  const auto add_product = [&](group_id id, std::int64_t x, std::int64_t y, int exponent) {
    const wide product = wide{x} * y;
    planes_.add_term(id, static_cast<std::int64_t>(product) & terms::mask, exponent + bias_);
    planes_.add_term(id, static_cast<std::int64_t>(product >> terms::digits),
                     exponent + terms::digits + bias_);
  };
  if (a_held_ == held_as::real && b_held_ == held_as::real) {
    for (int j = 0; j < count; ++j) {
      const double_parts x(a.values<double>()[j]);
      const double_parts y(b.values<double>()[j]);
      if (!x.finite() || !y.finite() || x.mantissa == 0 || y.mantissa == 0) continue;
      add_product(rows.ids[j], x.mantissa, y.mantissa,
                  x.position + y.position - (2 * unit_exponent));
    }
    return;
  }
  for (int j = 0; j < count; ++j) {
    const terms x(a, a_held_, j);
    const terms y(b, b_held_, j);
    for (int k = 0; k < x.count * y.count; ++k) {
      const int p = k % x.count;
      const int q = k / x.count;
      add_product(rows.ids[j], x.mantissas[p], y.mantissas[q],
                  x.exponent + y.exponent + ((p + q) * terms::digits));
    }
  }
}

void exact_sums::move_to_planes(group_id id, std::int64_t least) {
  for (int limb = 0; limb < limbs_; ++limb) {
    std::int64_t& held = lanes_.at(first_lane_ + limb, id);
    if (held >= least || held <= -least)
      planes_.add_term(id, std::exchange(held, 0), position_of(limb));
  }
}

void exact_sums::carry(group_ids ids) {
  // Those that are halfway would soon call for another pass.
  for (const group_id id : ids) move_to_planes(id, lane_limit / 2);
}

void exact_sums::absorb(const located_rows& rows, const cell_column& other, group_ids from,
                        lane_inputs& inputs) {
  const auto& theirs = static_cast<const exact_sums&>(other);
  planes_.cover(rows.groups);
  if (!lanes_used_) unit_ = theirs.unit_;
  lanes_used_ = lanes_used_ || theirs.lanes_used_;
  const bool alike = unit_ == theirs.unit_;
  for (int lane = first_lane_; lane < first_lane_ + limbs_; ++lane)
    alike ? theirs.lanes_.get(lane, from, inputs.write(lane)) : inputs.clear(lane);
  if (alike && theirs.planes_.empty()) return;
  for (int j = 0; j < rows.count; ++j) {
    const auto add_term = [&](int plane, wide value) { planes_.add(plane, rows.ids[j], value); };
    alike ? theirs.planes_.for_each_term(from[j], add_term)
          : theirs.for_each_term(from[j], add_term);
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
  out.put(unit_);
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
  lanes_used_ = true;
  unit_ = in.get<int>();
  wire_reader::expect(bias_ == 0 ? unit_ == 0 : unit_ >= lowest_unit && unit_ <= highest_unit);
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
