#include "comparison.hpp"

#include <fmt/format.h>
#include <sheaf/query/device.hpp>

#include <map>

#include "probe.hpp"

namespace sheaf::verify {
namespace {

constexpr std::size_t most_failures_of_a_cause = 3;
constexpr std::size_t most_rows_shown = 4;

/// Two values have the same text only if they have the same bits.
void append_values(const table& from, message& to) {
  for (const std::string& name : from.names()) {
    if (from.format(name) == "f" || from.format(name) == "g") {
      for (const std::optional<double>& value : from.values<double>(name))
        to.push_back(value ? to_hex(scalar::f64, std::bit_cast<bits>(*value)) : "null");
    } else {
      for (const std::optional<std::string>& value : from.values<std::string>(name))
        to.push_back(value.value_or("null"));
    }
  }
}

/// Two results of one query, with their keys in the first column.
class comparison {
 public:
  comparison(const probe& of, std::span<const std::string> expected,
             std::span<const std::string> actual)
      : of_(of),
        expected_(expected),
        actual_(actual),
        keys_(of.asked.by.size()),
        columns_(keys_ + of.asked.aggregates.size()),
        groups_(expected.size() / columns_) {}

  void judge(result& row) const {
    const auto wanted = expected_.first(keys_ * groups_);
    const auto found = actual_.first(keys_ * actual_.size() / columns_);
    if (!std::ranges::equal(wanted, found)) {
      const auto [want, got] = std::ranges::mismatch(wanted, found);
      row.failed = 1;
      row.failures.push_back({.cause = "the groups' keys differ from the CPU's",
                              .expected = {want != wanted.end() ? *want : "no more"},
                              .actual = {got != found.end() ? *got : "no more"}});
      return;
    }
    std::map<std::string, std::vector<std::size_t>> members;
    for (std::size_t k = 0; k < of_.rows.size(); ++k)
      members[keys_ > 0 ? of_.rows.text(probe::key, k) : ""].push_back(k);
    for (std::size_t column = keys_; column < columns_; ++column) judge(row, column, members);
  }

 private:
  void judge(result& row, std::size_t column,
             const std::map<std::string, std::vector<std::size_t>>& members) const {
    const auto rows_of = [&](std::size_t place) -> const std::vector<std::size_t>& {
      return members.at(keys_ > 0 ? expected_[place % groups_] : "");
    };
    std::vector<std::size_t> wrong;
    for (std::size_t place = column * groups_; place < (column + 1) * groups_; ++place) {
      if (expected_[place] != actual_[place]) wrong.push_back(place);
    }
    row.failed += std::ssize(wrong);
    // The smallest groups are the easiest to work through.
    std::ranges::sort(wrong, {},
                      [&](std::size_t place) { return std::pair(rows_of(place).size(), place); });
    wrong.resize(std::min(wrong.size(), most_failures_of_a_cause));
    const named_expr& aggregate = of_.asked.aggregates[column - keys_];
    for (const std::size_t place : wrong) {
      row.failures.push_back(
          {.cause = aggregate.name + " differs from the CPU's",
           .stage = rows_of(place).back() < query_rows::edge_rows ? "edge" : "sample",
           .input = describe(rows_of(place), aggregate),
           .expected = {expected_[place]},
           .actual = {actual_[place]}});
    }
  }

  std::vector<std::string> describe(std::span<const std::size_t> rows,
                                    const named_expr& aggregate) const {
    const std::vector<std::string> names = query{.aggregates = {aggregate}}.columns();
    std::vector<std::string> texts;
    for (const std::size_t row : rows.first(std::min(rows.size(), most_rows_shown))) {
      std::string& text = texts.emplace_back(fmt::format("row {}:", row));
      for (const std::string& name : names)
        text += fmt::format(" {}={}", name, of_.rows.text(name, row));
    }
    if (rows.size() > texts.size())
      texts.push_back(fmt::format("and {} more rows", rows.size() - texts.size()));
    return texts;
  }

  const probe& of_;
  std::span<const std::string> expected_;
  std::span<const std::string> actual_;
  std::size_t keys_;
  std::size_t columns_;
  std::size_t groups_;
};

}  // namespace

message answer_on_device(const std::string& name, const options& how) {
  const probe one = probe_named(name, how);
  device_report done;
  const table found = aggregate(device(how.device, {.use_cache = how.use_cache}), one.rows.view(),
                                one.asked, {.strategy = one.strategy, .report = &done});
  message words = {std::to_string(done.host_rows), done.strategies.back()};
  append_values(found, words);
  return words;
}

void compare_with_cpu(result& row, const options& how, runner_pool& on) {
  const probe one = probe_named(row.function, how);
  message expected;
  append_values(aggregate(cpu{}, one.rows.view(), one.asked), expected);
  message answer;
  try {
    answer = on.answer_query(row.function);
  } catch (const std::exception& error) {
    // The CPU has run the same query, so even an overflow is the device's fault.
    row.failed = 1;
    row.failures.push_back({.cause = error.what()});
    return;
  }

  const std::size_t host_rows = std::stoull(answer.at(0));
  row.inputs = static_cast<std::int64_t>(one.rows.size() - host_rows);
  comparison(one, expected, std::span(answer).subspan(2)).judge(row);
  if (host_rows > one.most_host_rows) {
    ++row.failed;
    row.failures.push_back({.cause = "the device leaves rows to the host that it should compute",
                            .expected = {fmt::format("at most {} rows", one.most_host_rows)},
                            .actual = {fmt::format("{} rows", host_rows)}});
  }
  if (row.failures.empty() && !one.layout.empty() && answer[1] != one.layout)
    row.reason = fmt::format("the table doesn't fit, so the device chose {}", answer[1]);
}

}  // namespace sheaf::verify
