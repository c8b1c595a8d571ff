#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sheaf::detail {

using wide = __int128_t;
using unsigned_wide = __uint128_t;

inline constexpr int most_decimal_digits = 38;
inline constexpr std::int64_t nanoseconds_per_day = 86'400'000'000'000;

constexpr wide power_of_ten(int exponent) {
  wide power = 1;
  while (exponent-- > 0) power *= 10;
  return power;
}

enum class kind : std::uint8_t {
  null,
  boolean,
  integer,
  decimal,
  date,
  timestamp,
  duration,
  real,
  string,
  binary
};

/// How a vector holds a type's values.
enum class held_as : std::uint8_t { whole, real, text };

struct data_type {
  /// Nothing for a format that Sheaf can't read.
  static std::optional<data_type> from_format(std::string_view format);
  /// From a name as `name()` gives it. Throws std::invalid_argument.
  static data_type from_name(std::string_view name);
  static data_type decimal(int scale, int precision = most_decimal_digits);

  std::string name() const;

  held_as held() const {
    if (is == kind::real) return held_as::real;
    return is == kind::string || is == kind::binary ? held_as::text : held_as::whole;
  }
  bool is_number() const { return is == kind::integer || is == kind::decimal || is == kind::real; }
  bool is_instant() const { return is == kind::date || is == kind::timestamp; }
  /// Whether all values are whole numbers that fit int64_t.
  bool is_narrow() const {
    return held() == held_as::whole && least >= INT64_MIN && most <= INT64_MAX;
  }
  std::string_view time_zone() const {
    return is == kind::timestamp ? std::string_view(format).substr(4) : "";
  }

  friend bool operator==(const data_type& a, const data_type& b) { return a.format == b.format; }

  kind is = kind::null;
  /// Arrow's format for a result of this type. All layouts of strings have the same one.
  std::string format = "n";
  /// Of one value in an array, or 0 if that isn't a number of bytes.
  int bytes = 0;
  int scale = 0;
  /// In nanoseconds, for a date, a timestamp or a duration.
  std::int64_t tick = 0;
  wide least = 0;
  wide most = 0;
};

/// For formats that are known to be right.
data_type type_of(std::string_view format);

/// What users call an Arrow format that Sheaf can't read.
std::string unsupported_name(std::string_view format);

}  // namespace sheaf::detail
