#pragma once

#include "../arith/arith.hpp"
#include "data_type.hpp"

namespace sheaf::detail {

template <class T>
constexpr T floor_quotient(T a, T b) {
  return (a / b) - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

struct civil_date {
  /// For any count of days since 1970.
  explicit civil_date(std::int64_t days) { sheaf_civil_date(days, &year, &month, &day); }

  std::int64_t year = 0;
  std::uint32_t month = 0;
  std::uint32_t day = 0;
};

}  // namespace sheaf::detail
