#include "data_type.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "reject.hpp"

namespace sheaf::detail {
namespace {

struct known_type {
  std::string_view format;
  std::string_view name;
  kind is;
  int bytes;
  std::int64_t tick = 0;
};

constexpr std::array<known_type, 24> known_types{{
    {"n", "null", kind::null, 0},
    {"b", "bool", kind::boolean, 0},
    {"c", "int8", kind::integer, 1},
    {"s", "int16", kind::integer, 2},
    {"i", "int32", kind::integer, 4},
    {"l", "int64", kind::integer, 8},
    {"C", "uint8", kind::integer, 1},
    {"S", "uint16", kind::integer, 2},
    {"I", "uint32", kind::integer, 4},
    {"L", "uint64", kind::integer, 8},
    {"f", "float32", kind::real, 4},
    {"g", "float64", kind::real, 8},
    {"u", "string", kind::string, 0},
    {"z", "binary", kind::binary, 0},
    {"tdD", "date", kind::date, 4, nanoseconds_per_day},
    {"tdm", "date64", kind::date, 8, 1'000'000},
    {"tss:", "timestamp[s]", kind::timestamp, 8, 1'000'000'000},
    {"tsm:", "timestamp[ms]", kind::timestamp, 8, 1'000'000},
    {"tsu:", "timestamp[us]", kind::timestamp, 8, 1000},
    {"tsn:", "timestamp[ns]", kind::timestamp, 8, 1},
    {"tDs", "duration[s]", kind::duration, 8, 1'000'000'000},
    {"tDm", "duration[ms]", kind::duration, 8, 1'000'000},
    {"tDu", "duration[us]", kind::duration, 8, 1000},
    {"tDn", "duration[ns]", kind::duration, 8, 1},
}};

const known_type* known(std::string_view format) {
  if (format.starts_with("ts")) format = format.substr(0, 4);
  const auto* found = std::ranges::find(known_types, format, &known_type::format);
  return found != known_types.end() ? found : nullptr;
}

/// `pattern` reads the precision and the scale, and then counts the characters.
std::optional<data_type> parse_decimal(std::string_view text, const char* pattern) {
  int precision = 0;
  int scale = 0;
  int used = -1;
  // NOLINTNEXTLINE(cert-err34-c): the widths in the patterns rule out overflow.
  std::sscanf(std::string(text).c_str(), pattern, &precision, &scale, &used);
  const bool right = used == std::ssize(text) && precision >= 1 &&
                     precision <= most_decimal_digits && scale >= 0 && scale <= most_decimal_digits;
  return right ? std::optional(data_type::decimal(scale, precision)) : std::nullopt;
}

}  // namespace

data_type data_type::decimal(int scale, int precision) {
  const wide most = power_of_ten(precision) - 1;
  return {kind::decimal, fmt::format("d:{},{}", precision, scale), 16, scale, 0, -most, most};
}

std::optional<data_type> data_type::from_format(std::string_view format) {
  if (format.starts_with("d:")) {
    return parse_decimal(format, format.ends_with(",128") ? "d:%3d,%3d,128%n" : "d:%3d,%3d%n");
  }
  if (format == "U" || format == "vu" || format.starts_with("string")) format = "u";
  if (format == "Z" || format == "vz") format = "z";
  if (format == "bool") format = "b";
  const known_type* entry = known(format);
  if (entry == nullptr) return std::nullopt;

  data_type type{entry->is, std::string(format), entry->bytes, 0, entry->tick};
  if (type.is == kind::boolean) type.most = 1;
  if (type.held() == held_as::whole && type.bytes > 0) {
    const wide values = wide{1} << (8 * type.bytes);
    type.least = entry->name.starts_with('u') ? 0 : -values / 2;
    type.most = type.least + values - 1;
  }
  return type;
}

data_type type_of(std::string_view format) {
  std::optional<data_type> type = data_type::from_format(format);
  if (!type) reject("there is no format '{}'", format);
  return *std::move(type);
}

data_type data_type::from_name(std::string_view name) {
  const auto* entry = std::ranges::find(known_types, name, &known_type::name);
  if (entry != known_types.end()) return type_of(entry->format);
  if (const auto type = parse_decimal(name, "decimal(%3d,%3d)%n")) return *type;
  reject(
      "there is no type '{}'; there are bool, int8 to uint64, float32, float64, date, "
      "timestamp[us], duration[us] and their kin, and decimal(precision, scale)",
      name);
}

std::string data_type::name() const {
  if (is == kind::decimal) return fmt::format("decimal({})", format.substr(2));
  const std::string_view plain = known(format)->name;
  return time_zone().empty() ? std::string(plain) : fmt::format("{} in {}", plain, time_zone());
}

std::string unsupported_name(std::string_view format) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 13> names{{
      {"e", "float16"},
      {"w:", "fixed-size binary"},
      {"d:", "decimal of this width or scale"},
      {"tt", "time of day"},
      {"ti", "interval"},
      {"+l", "list"},
      {"+L", "list"},
      {"+v", "list"},
      {"+w", "fixed-size list"},
      {"+s", "struct"},
      {"+m", "map"},
      {"+u", "union"},
      {"+r", "run-end encoded"},
  }};
  const auto* entry =
      std::ranges::find_if(names, [&](const auto& one) { return format.starts_with(one.first); });
  return fmt::format("{} (Arrow format '{}')", entry != names.end() ? entry->second : "unknown",
                     format);
}

}  // namespace sheaf::detail
