#include "reject.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>
#include <vector>

namespace sheaf::detail {
namespace {

/// Levenshtein's, blind to case, over the first 64 bytes.
std::size_t distance(std::string_view a, std::string_view b) {
  a = a.substr(0, 64);
  b = b.substr(0, 64);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j]));
      const std::size_t best = std::min({row[j] + 1, row[j + 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

}  // namespace

std::size_t find_column(std::span<const std::string> names, std::string_view name) {
  const auto matches = std::ranges::count(names, name);
  if (matches == 1) return std::ranges::find(names, name) - names.begin();
  if (matches > 1) reject("{} columns are named '{}'", matches, name);
  if (names.empty()) reject("there is no column '{}', nor any other", name);

  std::vector<std::pair<std::size_t, std::string_view>> ranked;
  for (const std::string& other : names) ranked.emplace_back(distance(name, other), other);
  std::ranges::sort(ranked);
  std::vector<std::string_view> nearest;
  for (const auto& [gap, other] : ranked) {
    if (nearest.size() < 3 && gap <= ranked.front().first + 1) nearest.push_back(other);
  }
  reject("there is no column '{}'; did you mean '{}'?", name, fmt::join(nearest, "' or '"));
}

}  // namespace sheaf::detail
