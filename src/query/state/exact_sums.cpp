#include "exact_sums.hpp"

#include <sheaf/cpu/fold/exact_fold.hpp>

#include <numeric>

namespace sheaf::detail {

struct lone_sum {
  exact_accumulator total;
  limb_window window;
};

namespace {

/// Makes the least product's exponent positive, and puts doubles from 2^-34 to 2^30 in one plane.
constexpr int fractional_bias = 86 + (33 * 64);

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

}  // namespace

exact_sums::exact_sums(budget& account, bool fractional)
    : account_(account),
      bias_(fractional ? fractional_bias : 0),
      small_(account),
      sorted_terms_(account),
      term_ends_(account) {}

exact_sums::~exact_sums() = default;

// NOLINTBEGIN(misc-no-recursion): a carry goes up one plane.
[[gnu::always_inline]] inline void exact_sums::add_to_plane(int plane, group_id id, wide value) {
  const plane_view view = views_[plane];
  wide sum = 0;
  if (id < view.covered && !__builtin_add_overflow(view.cells[id], value, &sum)) [[likely]] {
    view.cells[id] = sum;
  } else {
    add_slowly(plane, id, value);
  }
}

void exact_sums::add_slowly(int plane, group_id id, wide value) {
  if (value == 0) return;
  plane_view& view = views_[plane];
  if (id < view.covered) {
    wide sum = 0;
    if (!__builtin_add_overflow(view.cells[id], value, &sum)) {
      view.cells[id] = sum;
      return;
    }
    if (plane + 1 >= infinite_plane) reject<std::overflow_error>("a sum has too many terms");
    const wide old = std::exchange(view.cells[id], 0);
    view.cells[id] = wide{static_cast<std::uint64_t>(old)} + static_cast<std::uint64_t>(value);
    add_to_plane(plane + 1, id, (old >> 64) + (value >> 64));
    return;
  }
  if (!planes_[plane]) planes_[plane] = std::make_unique<plane_data>(account_);
  plane_data& data = *planes_[plane];
  data.list.cover(data.listed + 1)[data.listed] = {value, id, plane};
  // Cells are worth their memory once an eighth as many terms have been listed.
  if (++data.listed < (groups_ - view.covered) / 8 && groups_ > 256) return;
  const std::size_t waiting = std::exchange(data.listed, 0);
  view.cells = data.cells.cover(groups_ + (groups_ / 4));
  view.covered = data.cells.capacity();
  for (std::size_t k = 0; k < waiting; ++k)
    add_to_plane(plane, data.list[k].id, data.list[k].value);
}
// NOLINTEND(misc-no-recursion)

[[gnu::always_inline]] inline void exact_sums::add_term(group_id id, std::int64_t mantissa,
                                                        int exponent) {
  const auto position = static_cast<unsigned>(exponent + bias_);
  add_to_plane(static_cast<int>(position / 64), id, wide{mantissa} << (position % 64));
}

void exact_sums::add_narrow(const located_rows& rows, const std::int64_t* values, wide largest,
                            const vec& like) {
  std::int64_t* const sums = small_.cover(rows.groups);
  const auto add = [this, sums](std::int64_t& cell, std::int64_t value) {
    std::int64_t sum = 0;
    if (__builtin_add_overflow(cell, value, &sum)) [[unlikely]] {
      add_slowly(0, &cell - sums, wide{cell} + value);
      sum = 0;
    }
    cell = sum;
  };
  const int count = rows.count;
  if (rows.groups == 1 && largest * count <= INT64_MAX) {
    std::int64_t total = 0;
    like.compute([&total, values, count] {
      total = std::accumulate(values, values + count, std::int64_t{});
    });
    add(sums[0], total);
  } else {
    rows.update(sums, [=](std::int64_t& cell, int j) { add(cell, values[j]); });
  }
}

void exact_sums::add_whole(const located_rows& rows, const vec& values) {
  groups_ = rows.groups;
  if (!values.is_broad()) {
    add_narrow(rows, values.narrow(), largest_of(values), values);
    return;
  }
  for (int j = 0; j < rows.count; ++j) add_to_plane(0, rows.ids[j], values.values<wide>()[j]);
}

void exact_sums::add_infinities(const located_rows& rows, const double* values) {
  for (int j = 0; j < rows.count; ++j) {
    const double_parts parts(values[j]);
    if (parts.finite()) continue;
    add_to_plane(infinite_plane, rows.ids[j], (wide{parts.kind() >> 1} << 64) | (parts.kind() & 1));
  }
}

bool exact_sums::add_in_one_plane(const located_rows& rows, const vec& values) {
  const int plane = usual_plane_;
  const std::int64_t lowest_exponent = (64 * plane) - fractional_bias + unit_exponent + 1;
  if (views_[plane].covered < rows.groups || lowest_exponent < 1 || lowest_exponent + 63 >= 0x7FF)
    return false;
  per_row<std::uint64_t> lows;
  per_row<std::int64_t> highs;
  std::uint64_t outside = 0;
  values.compute([&, lowest_exponent, x = values.values<double>(), count = rows.count] {
    std::uint64_t any = 0;
    for (int j = 0; j < count; ++j) {
      const auto bits = std::bit_cast<std::int64_t>(x[j]);
      const std::int64_t nonzero = (bits << 1) != 0 ? -1 : 0;
      const std::int64_t shift = ((bits >> 52) & 0x7FF) - lowest_exponent;
      const std::int64_t magnitude = ((bits & terms::mask) | (std::int64_t{1} << 52)) & nonzero;
      const std::int64_t mantissa = (magnitude ^ (bits >> 63)) - (bits >> 63);
      lows[j] = static_cast<std::uint64_t>(mantissa) << (shift & 63);
      highs[j] = (mantissa >> 1) >> (~shift & 63);
      any |= shift & nonzero;
    }
    outside = any >> 6;
  });
  if (outside != 0) return false;
  wide* const cells = views_[plane].cells;
  rows.update(cells, [&, cells](wide& cell, int j) {
    std::uint64_t low = 0;
    std::int64_t high = 0;
    const bool carry = __builtin_add_overflow(static_cast<std::uint64_t>(cell), lows[j], &low);
    if (__builtin_add_overflow(static_cast<std::int64_t>(cell >> 64), highs[j] + (carry ? 1 : 0),
                               &high)) [[unlikely]] {
      add_slowly(plane, &cell - cells, (wide{highs[j]} << 64) | lows[j]);
    } else {
      using half [[gnu::may_alias]] = std::uint64_t;
      reinterpret_cast<half*>(&cell)[0] = low;
      reinterpret_cast<half*>(&cell)[1] = high;
    }
  });
  return true;
}

void exact_sums::add_real(const located_rows& rows, const vec& values) {
  groups_ = rows.groups;
  const double* const x = values.values<double>();
  const int count = rows.count;
  if (rows.groups == 1) {
    if (!lone_) lone_ = std::make_unique<lone_sum>();
    add_exactly(lone_->total, lone_->window, x, count, values.set, far_reading());
    return;
  }

  if (add_in_one_plane(rows, values)) return;

  per_row<std::uint64_t> lows;
  per_row<std::int64_t> highs;
  per_row<std::uint64_t> planes;
  std::uint64_t not_finite = 0;
  values.compute([&, x, count] {
    std::uint64_t any = 0;
    for (int j = 0; j < count; ++j) {
      const auto bits = std::bit_cast<std::int64_t>(x[j]);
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
  for (int j = 0; j < count && rows.groups > cached_groups; ++j) {
    __builtin_prefetch(views_[planes[j]].cells + (ids[j] < views_[planes[j]].covered ? ids[j] : 0));
  }
  for (int j = 0; j < count; ++j) {
    add_to_plane(static_cast<int>(planes[j]), ids[j], (wide{highs[j]} << 64) | lows[j]);
  }
  usual_plane_ = static_cast<int>(planes[count - 1]);
  if (not_finite != 0) add_infinities(rows, x);
}

void exact_sums::add_products(const located_rows& rows, const vec& a, held_as a_held, const vec& b,
                              held_as b_held) {
  groups_ = rows.groups;
  const int count = rows.count;
  if (bias_ == 0 && !a.is_broad() && !b.is_broad()) {
    const std::int64_t* const x = a.narrow();
    const std::int64_t* const y = b.narrow();
    const wide largest = largest_of(a) * largest_of(b);
    if (largest > INT64_MAX) {
      for (int j = 0; j < count; ++j) add_to_plane(0, rows.ids[j], wide{x[j]} * y[j]);
      return;
    }
    per_row<std::int64_t> products;
    a.compute([&products, x, y, count] {
      for (int j = 0; j < count; ++j) products[j] = x[j] * y[j];
    });
    add_narrow(rows, products.data(), largest, a);
    return;
  }
  const auto add_product = [&](group_id id, std::int64_t x, std::int64_t y, int exponent) {
    const wide product = wide{x} * y;
    add_term(id, static_cast<std::int64_t>(product) & terms::mask, exponent);
    add_term(id, static_cast<std::int64_t>(product >> terms::digits), exponent + terms::digits);
  };
  if (a_held == held_as::real && b_held == held_as::real) {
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
    const terms x(a, a_held, j);
    const terms y(b, b_held, j);
    for (int k = 0; k < x.count * y.count; ++k) {
      const int p = k % x.count;
      const int q = k / x.count;
      add_product(rows.ids[j], x.mantissas[p], y.mantissas[q],
                  x.exponent + y.exponent + ((p + q) * terms::digits));
    }
  }
}

void exact_sums::seal(std::size_t groups) {
  groups_ = groups;
  if (const std::unique_ptr<lone_sum> lone = std::move(lone_)) {
    const std::uint32_t met = lone->total.for_each_limb(
        [this](std::int64_t limb, int position) { add_term(0, limb, position - unit_exponent); });
    add_to_plane(infinite_plane, 0, (wide{met >> 1} << 64) | (met & 1));
  }
  dense_planes_.clear();
  std::vector<std::span<const listed_term>> lists;
  std::size_t listed = 0;
  for (int plane = 0; plane < plane_count; ++plane) {
    if (!planes_[plane]) continue;
    if (views_[plane].covered > 0) dense_planes_.push_back(plane);
    listed += lists.emplace_back(planes_[plane]->list.data(), planes_[plane]->listed).size();
  }
  // A counting sort by group.
  term_ends_ = zeroed_array<std::size_t>(account_, listed > 0 ? groups + 1 : 0);
  if (listed == 0) return;
  sorted_terms_.cover(listed);
  for (const auto list : lists) {
    for (const listed_term& term : list) ++term_ends_[term.id + 1];
  }
  std::partial_sum(term_ends_.data(), term_ends_.data() + groups + 1, term_ends_.data());
  for (const auto list : lists) {
    for (const listed_term& term : list) sorted_terms_[term_ends_[term.id]++] = term;
  }
}

/// Calls `visit(plane, value)` for a group's terms that aren't 0.
template <class Visit>
[[gnu::always_inline]] inline void exact_sums::for_each_term(group_id id,
                                                             const Visit& visit) const {
  if (small_.get(id) != 0) visit(0, small_[id]);
  for (const int plane : dense_planes_) {
    if (id < views_[plane].covered && views_[plane].cells[id] != 0)
      visit(plane, views_[plane].cells[id]);
  }
  if (term_ends_.capacity() == 0) return;
  for (std::size_t k = id > 0 ? term_ends_[id - 1] : 0; k < term_ends_[id]; ++k) {
    visit(sorted_terms_[k].plane, sorted_terms_[k].value);
  }
}

void exact_sums::absorb(const exact_sums& other, std::size_t other_groups, const group_id* numbers,
                        std::size_t groups) {
  groups_ = groups;
  if (other.small_.capacity() > 0) {
    const vec like(isa::baseline);
    const std::size_t held = std::min(other_groups, other.small_.capacity());
    for (std::size_t first = 0; first < held; first += vector_rows) {
      const auto count = static_cast<int>(std::min<std::size_t>(vector_rows, held - first));
      add_narrow({numbers + first, count, groups}, &other.small_[first], wide{1} << 63, like);
    }
  }
  for (int plane = 0; plane < plane_count; ++plane) {
    if (!other.planes_[plane]) continue;
    const plane_view from = other.views_[plane];
    for (std::size_t id = 0; id < std::min(other_groups, from.covered); ++id) {
      add_to_plane(plane, numbers[id], from.cells[id]);
    }
    for (const listed_term& term :
         std::span(other.planes_[plane]->list.data(), other.planes_[plane]->listed)) {
      add_to_plane(plane, numbers[term.id], term.value);
    }
  }
}

void exact_sums::write(wire_writer& out, std::size_t groups) const {
  for (group_id id = 0; id < groups; ++id) {
    for_each_term(id, [&](int plane, wide value) {
      out.put(static_cast<std::uint8_t>(plane));
      out.put(value);
    });
    out.put(std::uint8_t{plane_count});
  }
}

void exact_sums::read(wire_reader& in, std::size_t groups) {
  groups_ = groups;
  for (group_id id = 0; id < groups; ++id) {
    for (int plane = in.get<std::uint8_t>(); plane != plane_count; plane = in.get<std::uint8_t>()) {
      wire_reader::expect(plane < plane_count);
      add_to_plane(plane, id, in.get<wide>());
    }
  }
}

exact_value exact_sums::value(group_id id) const {
  exact_value sum;
  int lowest = plane_count;
  for_each_term(id, [&](int plane, wide) { lowest = std::min(lowest, plane); });
  for_each_term(id, [&](int plane, wide value) {
    if (plane == infinite_plane) {
      sum.infinities |= (static_cast<std::uint64_t>(value) != 0 ? plus_infinity : no_infinity) |
                        (value >> 64 != 0 ? minus_infinity : no_infinity);
    } else {
      const big_int magnitude = big_int(value < 0 ? -static_cast<unsigned_wide>(value) : value)
                                << (64 * (plane - lowest));
      value < 0 ? sum.whole -= magnitude : sum.whole += magnitude;
    }
  });
  sum.exponent = sum.whole != 0 ? (64 * lowest) - bias_ : 0;
  return sum;
}

std::optional<wide> exact_sums::whole(group_id id) const {
  wide sum = 0;
  bool simple = true;
  for_each_term(id, [&](int plane, wide value) {
    simple = simple && plane == 0 && !__builtin_add_overflow(sum, value, &sum);
  });
  if (simple) return sum;
  const exact_value all = value(id);
  const big_int magnitude = abs(all.whole) << all.exponent;
  if (magnitude >> 127 != 0) return std::nullopt;
  return static_cast<wide>(magnitude) * all.whole.sign();
}

/// Cut to 120 bits, the terms bound the sum closely, and both bounds nearly always round alike.
std::optional<double> exact_sums::round_leading_terms(group_id id, wide divisor) const {
  int count = 0;
  int top = 0;
  int last_plane = 0;
  wide last = 0;
  for_each_term(id, [&](int plane, wide term) {
    count += plane == infinite_plane ? 128 : 1;
    top = std::max(top, (64 * plane) + binary_digits_of(term < 0 ? ~term : term));
    last_plane = plane;
    last = term;
  });
  if (count <= 1) return rounded_ratio(last, divisor, (64 * last_plane) - bias_);
  if (count >= 128) return std::nullopt;

  const int unit = top - 120;
  wide least = 0;
  int cut = 0;
  for_each_term(id, [&](int plane, wide term) {
    const int dropped = unit - (64 * plane);
    least += dropped > 0 ? term >> std::min(dropped, 127) : term << -dropped;
    cut += dropped > 0 && (term << std::max(128 - dropped, 0)) != 0 ? 1 : 0;
  });
  const double low = rounded_ratio(least, divisor, unit - bias_);
  const double high = cut > 0 ? rounded_ratio(least + cut, divisor, unit - bias_) : low;
  return low == high && (low != 0 || cut == 0) ? std::optional(low) : std::nullopt;
}

double exact_sums::rounded(group_id id, std::int64_t divisor, int scale) const {
  if (scale <= 18) {
    if (const std::optional<double> quick = round_leading_terms(id, divisor * power_of_ten(scale)))
      return *quick;
  }
  const exact_value sum = value(id);
  if (sum.infinities != no_infinity) return value_of_infinities<double>(sum.infinities);
  return rounded_ratio(sum.whole, big_int(divisor) * big_int(power_of_ten(scale)), sum.exponent);
}

}  // namespace sheaf::detail
