#include <sheaf/columns/table.hpp>

#include <algorithm>

#include "calendar.hpp"
#include "reject.hpp"
#include "table_data.hpp"

namespace sheaf {
namespace detail {
namespace {

std::string with_point(wide value, int scale) {
  std::string digits = fmt::format("{:0{}}", value < 0 ? -value : value, scale + 1);
  if (scale > 0) digits.insert(digits.size() - scale, ".");
  return value < 0 ? "-" + digits : digits;
}

std::string cell_to_string(const data_type& type, const column_chunk& from, std::int64_t row) {
  if (type.held() == held_as::text) return std::string(from.text_at(row));
  if (type.held() == held_as::whole) return whole_to_string(type, from.whole_at(type, row));
  const double value = from.real_at(type, row);
  return type.bytes == 4 ? fmt::to_string(static_cast<float>(value)) : fmt::to_string(value);
}

/// Cut short, and with no byte that a terminal would act on.
std::string printable(std::string_view bytes, bool utf8) {
  std::string shown;
  for (const char letter : bytes) {
    const auto byte = static_cast<unsigned char>(letter);
    if (shown.size() >= 48 && (!utf8 || (byte & 0xC0) != 0x80)) return shown + "...";
    if (byte < 0x20 || byte == 0x7F || (byte > 0x7F && !utf8)) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += letter;
    }
  }
  return shown;
}

std::size_t letters(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string whole_to_string(const data_type& type, wide value) {
  if (type.is == kind::null) return "null";
  if (type.is == kind::boolean) return value != 0 ? "true" : "false";
  if (type.tick == 0) return with_point(value, type.scale);
  const int digits = 10 - static_cast<int>(fmt::formatted_size("{}", type.tick));
  if (type.is == kind::duration) return with_point(value, digits) + "s";

  const wide per_day = nanoseconds_per_day / type.tick;
  const wide days = floor_quotient(value, per_day);
  const civil_date date(static_cast<std::int64_t>(days));
  std::string shown = fmt::format("{:04}-{:02}-{:02}", date.year, date.month, date.day);
  if (type.is == kind::date) return shown;
  const wide ticks = value - (days * per_day);
  const wide per_minute = per_day / 1440;
  return fmt::format("{} {:02}:{:02}:{:0>{}}{}", shown, ticks / per_minute / 60,
                     ticks / per_minute % 60, with_point(ticks % per_minute, digits),
                     digits > 0 ? digits + 3 : 2, type.time_zone().empty() ? "" : "Z");
}

}  // namespace detail

std::int64_t table::rows() const {
  std::int64_t all = 0;
  for (const auto& chunk : data_->chunks) all += chunk.rows;
  return all;
}

std::vector<std::string> table::names() const { return data_->names; }

std::string table::format(std::string_view name) const {
  return data_->types[detail::find_column(data_->names, name)].format;
}

template <class T>
std::vector<std::optional<T>> table::copy_of(std::string_view name) const {
  const std::size_t place = detail::find_column(data_->names, name);
  const detail::data_type& type = data_->types[place];
  const auto read = [&](const detail::column_chunk& from, std::int64_t row) -> T {
    if constexpr (std::same_as<T, std::string>) {
      return detail::cell_to_string(type, from, row);
    } else if constexpr (std::same_as<T, double>) {
      if (type.is == detail::kind::real) return from.real_at(type, row);
    } else if (type.held() == detail::held_as::whole && type.is != detail::kind::decimal) {
      const detail::wide value = from.whole_at(type, row);
      if (value <= INT64_MAX) return static_cast<T>(value);
    }
    detail::reject("column '{}' has values of {} that this C++ type can't hold", name, type.name());
  };
  std::vector<std::optional<T>> all;
  all.reserve(rows());
  for (const auto& chunk : data_->chunks) {
    const detail::column_chunk& from = chunk.columns[place];
    for (std::int64_t row = 0; row < chunk.rows; ++row) {
      all.push_back(from.is_valid(row) ? std::optional(read(from, row)) : std::nullopt);
    }
  }
  return all;
}

template std::vector<std::optional<double>> table::copy_of(std::string_view) const;
template std::vector<std::optional<std::int64_t>> table::copy_of(std::string_view) const;
template std::vector<std::optional<std::string>> table::copy_of(std::string_view) const;

std::string table::to_string(std::int64_t most_rows) const {
  const std::int64_t shown = std::clamp<std::int64_t>(most_rows, 0, rows());
  std::vector<std::string> lines(shown + 2);
  for (std::size_t k = 0; k < data_->names.size(); ++k) {
    const detail::data_type& type = data_->types[k];
    std::vector cells{detail::printable(data_->names[k], true),
                      detail::printable(type.name(), true)};
    for (const auto& chunk : data_->chunks) {
      for (std::int64_t row = 0; row < chunk.rows && cells.size() < lines.size(); ++row) {
        cells.push_back(chunk.columns[k].is_valid(row)
                            ? detail::printable(detail::cell_to_string(type, chunk.columns[k], row),
                                                type.is != detail::kind::binary)
                            : "null");
      }
    }
    const std::size_t width = detail::letters(std::ranges::max(cells, {}, detail::letters));
    for (std::size_t line = 0; line < lines.size(); ++line) {
      lines[line].append((k > 0 ? 2 : 0) + width - detail::letters(cells[line]), ' ') +=
          cells[line];
    }
  }
  if (shown < rows()) lines.push_back(fmt::format("... {} rows in all", rows()));
  return fmt::to_string(fmt::join(lines, "\n"));
}

}  // namespace sheaf
