#pragma once

#include <chrono>

#include "data_type.hpp"

namespace sheaf::detail {

template <class T>
constexpr T floor_quotient(T a, T b) {
  return (a / b) - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

struct civil_date {
  /// For any count of days since 1970. std::chrono's years end at 32767, so it gets one era.
  explicit civil_date(std::int64_t days) {
    constexpr std::int64_t era_days = 146'097;
    const std::int64_t eras = floor_quotient(days, era_days);
    const std::chrono::year_month_day within{
        std::chrono::sys_days{std::chrono::days{days - (eras * era_days)}}};
    year = static_cast<int>(within.year()) + (400 * eras);
    month = static_cast<unsigned>(within.month());
    day = static_cast<unsigned>(within.day());
  }

  std::int64_t year;
  unsigned month;
  unsigned day;
};

}  // namespace sheaf::detail
