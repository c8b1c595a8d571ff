#include "range_filter.hpp"

#include <cmath>

namespace sheaf::detail {

std::optional<range_filter> range_filter::of(const filter_plan& filter) {
  range_filter made;
  std::vector<bool> needed(filter.keep + 1);
  needed.back() = true;
  for (int k = filter.keep; k >= 0; --k) {
    const step& one = filter.steps[k];
    if (!needed[k]) continue;
    if (one.does == op::both) {
      needed[one.in[0]] = needed[one.in[1]] = true;
    } else if (!made.narrow_to(filter.steps, one)) {
      return std::nullopt;
    }
  }
  return made;
}

bool range_filter::narrow_to(const program& steps, const step& comparison) {
  const op does = comparison.does;
  if (does != op::less && does != op::less_equal && does != op::equal) return false;
  const bool column_first = steps[comparison.in[0]].does == op::input;
  const step& column = steps[comparison.in[column_first ? 0 : 1]];
  const step& bound = steps[comparison.in[column_first ? 1 : 0]];
  if (column.does != op::input || (place >= 0 && column.place != place) ||
      column.type.held() == held_as::text || bound.does != op::constant) {
    return false;
  }
  const scalar& value = bound.values[0];
  if (value.null || !std::isfinite(value.real) || value.whole < INT64_MIN ||
      value.whole > INT64_MAX)
    return false;
  place = column.place;
  is_real_ = column.type.is == kind::real;
  const bool strict = does == op::less;
  if (column_first || does == op::equal) {
    most_ = std::min(most_, value.whole - int{strict});
    most_real_ = std::min(most_real_, strict ? std::nextafter(value.real, -HUGE_VAL) : value.real);
  }
  if (!column_first || does == op::equal) {
    least_ = std::max(least_, value.whole + int{strict});
    least_real_ = std::max(least_real_, strict ? std::nextafter(value.real, HUGE_VAL) : value.real);
  }
  return true;
}

void range_filter::flag(const vec& values, int count, std::uint8_t* flags) const {
  const auto between = [&]<class T>(const T* x, T least, T most) {
    values.compute([=, valid = values.valid] {
      SHEAF_INDEPENDENT
      for (int j = 0; j < count; ++j) flags[j] = int{x[j] >= least} & int{x[j] <= most};
      if (valid == nullptr) return;
      SHEAF_INDEPENDENT
      for (int j = 0; j < count; ++j) flags[j] &= valid[j];
    });
  };
  if (is_real_) {
    between(values.values<double>(), least_real_, most_real_);
  } else if (values.is_broad()) {
    between(values.values<wide>(), least_, most_);
  } else if (least_ > values.high || most_ < values.low) {
    std::fill_n(flags, count, 0);
  } else {
    between(values.narrow(), static_cast<std::int64_t>(std::max<wide>(least_, values.low)),
            static_cast<std::int64_t>(std::min<wide>(most_, values.high)));
  }
}

}  // namespace sheaf::detail
