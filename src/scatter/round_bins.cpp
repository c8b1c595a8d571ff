// Rounds the bins of exact tables, with vectors wherever the near plane holds a bin's whole sum.
//
// Such a sum is two doubles, and the old value a third. Boldo and Melquiond (2008) add three
// doubles with a single rounding, by rounding the sum of the errors to odd.
#include <sheaf/cpu/for_each.hpp>
#include <sheaf/scatter/exact_reader.hpp>
#include <sheaf/scatter/host_tables.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace sheaf::detail {
namespace {

constexpr int batch = 256;

struct sum_and_error {
  double sum;
  double error;
};

SHEAF_INLINE sum_and_error two_sum(double a, double b) {
  const double sum = a + b;
  const double b_part = sum - a;
  return {sum, (a - (sum - b_part)) + (b - b_part)};
}

/// An inexact sum goes to the neighbour whose last bit is set, so a later rounding sees no tie.
SHEAF_INLINE double add_to_odd(double a, double b) {
  const auto [sum, error] = two_sum(a, b);
  const auto bits = std::bit_cast<std::uint64_t>(sum);
  const auto error_bits = std::bit_cast<std::uint64_t>(error);
  const std::uint64_t inexact = (error_bits << 1) != 0 ? 1 : 0;
  return std::bit_cast<double>((bits - (inexact & ((bits ^ error_bits) >> 63))) | inexact);
}

template <class T>
SHEAF_INLINE T add_three(double a, double b, double c) {
  const auto [inner, inner_error] = two_sum(a, b);
  const auto [outer, outer_error] = two_sum(c, inner);
  const double errors = add_to_odd(inner_error, outer_error);
  return static_cast<T>(std::same_as<T, double> ? outer + errors : add_to_odd(outer, errors));
}

/// `units`, under 2^51 in magnitude, times the unit at `position`.
SHEAF_INLINE double scaled(std::uint64_t units, int position) {
  const std::uint64_t magic = (static_cast<std::uint64_t>(position + 1) << 52) | (1ULL << 51);
  return std::bit_cast<double>(magic + units) - std::bit_cast<double>(magic);
}

template <class T>
class bin_rounder {
 public:
  bin_rounder(const exact_table* tables, int count, int near_position, T* bins, bool joins)
      : reader_(tables, count, near_position),
        tables_(tables),
        count_(count),
        near_position_(near_position),
        bins_(bins),
        joins_(joins) {}

  SHEAF_INLINE void write(std::int64_t first, int length) const {
    wide_cell* const near = tables_->plane(near_plane);
    if (tables_->shared && near != nullptr) {
      const mark* const marks = tables_->source->marks + first;
      int touched = 0;
      for (int j = 0; j < length; ++j) touched += marks[j] == mark::written ? 1 : 0;
      if (reader_.planes() == 1 && touched <= batch / 16) return write_few(first, length, marks);
      for (int j = 0; j < length; ++j) {
        const std::uint64_t keep = marks[j] == mark::written ? ~0ULL : 0;
        near[first + j] = {near[first + j].low & keep, near[first + j].high & keep};
      }
    }
    write_all(first, length);
  }

 private:
  using mark = plane_source::mark;

  SHEAF_INLINE void write_few(std::int64_t first, int length, const mark* marks) const {
    T* const bins = bins_ + first;
    const bool joins = joins_;
    for (int j = 0; j < length; ++j) bins[j] = canonical(select(joins, bins[j], T{}) + T{});
    for (int j = 0; j < length; ++j) {
      const void* const next = std::memchr(marks + j, static_cast<int>(mark::written), length - j);
      if (next == nullptr) break;
      j = static_cast<int>(static_cast<const mark*>(next) - marks);
      write_all(first + j, 1);
    }
  }

  SHEAF_INLINE void write_all(std::int64_t first, int length) const {
    std::array<wide_cell, batch> merged;
    // Not 0 for a bin that needs the limbs.
    std::array<std::uint64_t, batch> hard;
    const wide_cell* const near = gather(first, length, merged.data(), hard.data());

    T* const bins = bins_ + first;
    const int position = near_position_;
    const bool joins = joins_;
    std::uint64_t any_hard = 0;
    SHEAF_INDEPENDENT
    for (int j = 0; j < length; ++j) {
      const auto [low, high] = near[j];
      const T old = select(joins, bins[j], T{});
      hard[j] |= ((high + (1ULL << 37)) >> 38) | (std::abs(double{old}) < 0x1p1000 ? 0 : 1);
      any_hard |= hard[j];
      const T sum = add_three<T>(scaled((high << 13) | (low >> 51), position + 51),
                                 scaled(low & ((1ULL << 51) - 1), position), old);
      bins[j] = select(hard[j] != 0, old, sum);
    }
    for (int j = 0; any_hard != 0 && j < length; ++j) {
      if (hard[j] != 0) bins[j] = reader_.take(first + j, bins[j]);
    }
  }

  /// Returns the total of the near planes, and marks the bins that any other plane holds part of.
  SHEAF_INLINE const wide_cell* gather(std::int64_t first, int length, wide_cell* merged,
                                       std::uint64_t* hard) const {
    static constexpr std::array<wide_cell, batch> zeros{};
    const wide_cell* near = zeros.data();
    for (int j = 0; j < length; ++j) hard[j] = 0;
    for (int p = 0; p < reader_.planes(); ++p) {
      for (int t = 0; t < count_; ++t) {
        const wide_cell* cells = tables_[t].plane(reader_.plane(p));
        if (cells == nullptr) continue;
        cells += first;
        if (reader_.plane(p) != near_plane) {
          for (int j = 0; j < length; ++j) hard[j] |= cells[j].low | cells[j].high;
        } else if (near == zeros.data()) {
          near = cells;
        } else {
          SHEAF_INDEPENDENT
          for (int j = 0; j < length; ++j) merged[j] = near[j] + cells[j];
          near = merged;
        }
      }
    }
    return near;
  }

  exact_reader reader_;
  const exact_table* tables_;
  int count_;
  int near_position_;
  T* bins_;
  bool joins_;
};

template <class T>
void round_all(const cpu& on, std::int64_t bins, const bin_rounder<T>& rounder) {
  share_out(on, bins, [&](std::int64_t begin, std::int64_t end) {
    dispatch<code::vetted>(on.instructions(), [&]() SHEAF_ALWAYS_INLINE {
      for (std::int64_t first = begin; first < end; first += batch) {
        rounder.write(first, static_cast<int>(lesser<std::int64_t>(batch, end - first)));
      }
    });
  });
}

}  // namespace

void round_bins(const cpu& on, const exact_table* tables, int count, int near_position,
                double* bins, bool joins) {
  round_all(on, tables->bins, bin_rounder(tables, count, near_position, bins, joins));
}

void round_bins(const cpu& on, const exact_table* tables, int count, int near_position, float* bins,
                bool joins) {
  round_all(on, tables->bins, bin_rounder(tables, count, near_position, bins, joins));
}

}  // namespace sheaf::detail
