#include "rows.hpp"

#include <fmt/format.h>

#include <cmath>

#include "../inputs/sampler.hpp"

namespace sheaf::verify {
namespace {

/// The fewest have each pattern of nulls, and the most take no longer than compiling does.
constexpr std::int64_t fewest_random_rows = 256;
constexpr std::int64_t most_random_rows = 4096;

static_assert(std::endian::native == std::endian::little, "A value is the low end of its word.");

std::string format_of(const field& one) {
  constexpr std::array formats = {"bool", "c", "C", "s", "S", "i", "I", "l", "L", "f", "g"};
  return one.format.empty() ? formats[static_cast<std::size_t>(one.type)] : one.format;
}

}  // namespace

query_rows::query_rows(const options& how, std::string_view name)
    : seed_(how.seed),
      name_(name),
      size_(edge_rows + std::clamp(how.samples, fewest_random_rows, most_random_rows)) {}

void query_rows::stored::set(std::size_t row, std::optional<word> value) {
  const unsigned flag = 1U << (row % 8);
  validity[row / 8] = value ? validity[row / 8] | flag : validity[row / 8] & ~flag;
  if (value) values[row] = *value;
}

std::vector<point> query_rows::draw(const field& first, const field& second) const {
  const std::array sets{value_set(first.type, {&first.values, 1}),
                        value_set(second.type, {&second.values, 1})};
  sampler from(sets, seed_, name_ + first.name);
  const std::uint64_t specials = from.special_count();
  std::vector<point> drawn(size_);
  for (std::size_t row = 0; row < size_; ++row) {
    // Each pass is shifted, by another amount in each column, so that other values meet.
    const std::uint64_t shift = row / specials * columns_.size();
    drawn[row] = row < edge_rows ? from.special((row + shift) % specials) : from.sample();
  }
  return drawn;
}

void query_rows::store(field of, bool adds_nulls,
                       const std::function<std::optional<word>(std::size_t)>& at) {
  std::mt19937_64 random(seed_ + columns_.size());
  stored& made = columns_.emplace_back(
      stored{std::move(of), std::vector<word>(size_), std::vector<std::uint8_t>((size_ + 7) / 8)});
  for (std::size_t row = 0; row < size_; ++row) {
    made.set(row, at(row));
    // The value stays beneath its null, where a device must ignore it.
    if (adds_nulls && row >= edge_rows && random() % 8 == 0) made.set(row, std::nullopt);
  }
}

void query_rows::add(const field& first, const field& second) {
  const std::vector<point> drawn = draw(first, second);
  for (const std::size_t k : {0, 1}) {
    const field& one = k == 0 ? first : second;
    store(one, true, [&](std::size_t row) -> word {
      const wide value = value_of(one.type, drawn[row][k]);
      if (!is_real(one.type)) return static_cast<word>(value);
      const bool flushes = !one.has_subnormals && std::fabs(value) < about(one.type).least_normal;
      return flushes ? drawn[row][k] & top_bit(one.type) : drawn[row][k];
    });
  }
}

void query_rows::add_wide(const std::string& name, int scale, wide most_high) {
  const std::vector<point> drawn =
      draw({name, scalar::i64, {-most_high, most_high}}, {name, scalar::u64});
  store({name, scalar::i64, {}, fmt::format("d:38,{}", scale)}, true, [&](std::size_t row) {
    return (word{static_cast<std::int64_t>(drawn[row][0])} << 64) + drawn[row][1];
  });
}

void query_rows::add(const std::string& name,
                     const std::function<std::optional<std::int64_t>(std::int64_t)>& at) {
  store({name, scalar::i64}, false,
        [&](std::size_t row) -> std::optional<word> { return at(static_cast<std::int64_t>(row)); });
}

std::size_t query_rows::place_of(const std::string& name) const {
  return std::ranges::find(columns_, name, [](const stored& one) { return one.of.name; }) -
         columns_.begin();
}

void query_rows::repeat(const std::string& name) {
  stored& one = columns_.at(place_of(name));
  for (std::size_t row = 1; row < size_; row += 2)
    one.set(row, one.is_valid(row - 1) ? std::optional(one.values[row - 1]) : std::nullopt);
}

source query_rows::view() const {
  std::vector<column> all(columns_.size());
  for (std::size_t k = 0; k < all.size(); ++k) {
    all[k].name = columns_[k].of.name;
    all[k].format = format_of(columns_[k].of);
    all[k].length = static_cast<std::int64_t>(size_);
    all[k].data = columns_[k].values.data();
    all[k].stride = sizeof(word);
    all[k].validity = columns_[k].validity.data();
  }
  return all;
}

std::string query_rows::text(const std::string& name, std::size_t row) const {
  const stored& one = columns_.at(place_of(name));
  if (!one.is_valid(row)) return "null";
  return is_real(one.of.type) ? to_hex(one.of.type, static_cast<bits>(one.values[row]))
                              : fmt::format("{}", one.values[row]);
}

}  // namespace sheaf::verify
