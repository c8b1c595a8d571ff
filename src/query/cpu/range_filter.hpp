#pragma once

#include <optional>

#include "../../columns/vec.hpp"
#include "../plan/plan.hpp"

namespace sheaf::detail {

/// A filter that only compares one column with constants, and so needs one pass over its values.
class range_filter {
 public:
  static std::optional<range_filter> of(const filter_plan& filter);

  /// Writes 1 for each row that is kept, and else 0.
  void flag(const vec& values, int count, std::uint8_t* flags) const;

  /// The column's.
  int place = -1;

 private:
  bool narrow_to(const program& steps, const step& comparison);

  bool is_real_ = false;
  /// The values that are kept, with both ends.
  wide least_ = -static_cast<wide>(~unsigned_wide{} >> 1) - 1;
  wide most_ = static_cast<wide>(~unsigned_wide{} >> 1);
  double least_real_ = -std::numeric_limits<double>::infinity();
  double most_real_ = std::numeric_limits<double>::infinity();
};

}  // namespace sheaf::detail
