#include "results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

namespace sheaf::verify {
namespace {

std::vector<std::string> input_texts(const subject& function, const point& input) {
  std::vector<std::string> texts(function.parameters.size());
  for (std::size_t k = 0; k < texts.size(); ++k)
    texts[k] = to_hex(function.parameters[k].type, input[k]);
  return texts;
}

std::string for_shell(const std::string& word) {
  const auto is_safe = [](unsigned char c) {
    return (c < 128 && std::isalnum(c) != 0) ||
           std::string_view("_-+=.,:/").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_safe)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return quoted + "'";
}

/// Vector code may take another path when a neighbour is special, so one input may not be enough.
/// None are, if the fault depends on where in a launch they lie.
std::vector<point> inputs_to_replay(const subject& function, const caught& failure, int width,
                                    const launcher& launch) {
  for (const std::vector<point>& inputs : {std::vector{failure.input}, failure.vector}) {
    const packed_inputs packed(function, inputs, batch_step);
    evaluation again(function);
    again.run(launch, packed.view(0, batch_step), batch_step, width);
    if (failure.found.why == fault::unwritten ? again.is_unwritten(failure.lane)
                                              : again.results_at(failure.lane) == failure.actual) {
      return inputs;
    }
  }
  return failure.when == stage::given ? function.given : std::vector<point>{};
}

/// The options that draw all the same inputs again.
std::vector<std::string> words_to_repeat(const subject& function, const options& how) {
  std::vector<std::string> words = words_to_draw(how);
  if (how.exhaustive) words.emplace_back("--exhaustive");
  for (const value_set& set : function.parameters) {
    const auto bound = [&](bits rank) {
      const wide value = value_of(set.type, at_rank(set.type, rank));
      return std::isnan(value) ? "" : fmt::format("{:a}", value);
    };
    words.push_back(fmt::format("--domain={}:{}", bound(set.ranks.first), bound(set.ranks.last)));
  }
  return words;
}

std::string replay_of(const subject& function, std::span<const point> inputs, int width,
                      const options& how) {
  std::vector<std::string> calls(inputs.size());
  std::ranges::transform(inputs, calls.begin(), [&](const point& input) {
    return fmt::format("{}", fmt::join(input_texts(function, input), ","));
  });
  if (function.command.empty()) {
    if (inputs.empty()) return "the same options: it fails only among the other inputs";
    return fmt::format(R"({{.widths = {{{}}}, .inputs = {{"{}"}}}})", width,
                       fmt::join(calls, R"(", ")"));
  }
  std::vector<std::string> words = function.command;
  words.insert(words.end(), {"--type", std::string(about(function.type).name), "--width",
                             std::to_string(width)});
  for (const std::string& text : calls) words.push_back("--input=" + text);
  if (inputs.empty()) std::ranges::copy(words_to_repeat(function, how), std::back_inserter(words));
  return command_for(words, how);
}

failure describe(const subject& function, const caught& one) {
  constexpr std::array stages = {"given", "edge", "special", "sample", "search", "exhaustive"};
  failure told{.cause = std::string(cause_of(one.found.why)),
               .stage = stages[static_cast<std::size_t>(one.when)],
               .input = input_texts(function, one.input),
               .ulp = one.found.size.ulps,
               .lane = one.lane};
  const answers expected = answers_to(function, function.call_of(one.input), reference::exact);
  for (std::size_t k = 0; k < function.results.size(); ++k) {
    const scalar type = function.results[k];
    const wide value = expected[k].value;
    told.expected.push_back(std::isnan(value) ? "nan" : to_hex(type, bits_of(type, value)));
    told.actual.push_back(to_hex(type, one.actual[k]));
  }
  return told;
}

std::vector<error_sample> profile_of(const subject& function, const tally& found) {
  std::vector<error_sample> samples;
  const auto add = [&](const point& at, double ulps, bool failed) {
    const auto input = static_cast<double>(value_of(function.parameters[0].type, at[0]));
    if (ulps >= 0 && !std::isnan(input)) samples.push_back({input, ulps, failed});
  };
  for (const peak& top : found.profile) add(top.input, top.size.ulps, false);
  for (const caught& one : found.failures) add(one.input, one.found.size.ulps, true);
  return samples;
}

}  // namespace

std::vector<std::string> words_to_draw(const options& how) {
  return {fmt::format("--seed={}", how.seed), fmt::format("--samples={}", how.samples)};
}

std::string command_for(const std::vector<std::string>& words, const options& how) {
  std::vector<std::string> all = {how.program, "verify", "--device", how.device};
  if (how.flush_subnormals) all.emplace_back("--flush-subnormals");
  if (!how.use_cache) all.emplace_back("--no-cache");
  for (const std::string& option : how.build_options) all.push_back("--build-option=" + option);
  all.insert(all.end(), words.begin(), words.end());
  std::ranges::transform(all, all.begin(), for_shell);
  return fmt::format("{}", fmt::join(all, " "));
}

std::vector<result> unmeasured(const subject& function, status state, const std::string& reason) {
  std::vector<result> rows(function.widths.size(), {.function = function.name,
                                                    .type = std::string(about(function.type).name),
                                                    .status = state,
                                                    .reason = reason,
                                                    .measure = function.measure,
                                                    .limit = function.limit});
  for (std::size_t w = 0; w < rows.size(); ++w) rows[w].width = function.widths[w];
  return rows;
}

std::vector<result> results_of(const subject& function, const measurement& measured,
                               const launcher& launch, const options& how) {
  if (measured.by_width[0].inputs == 0) {
    return unmeasured(function, status::skipped, "the result is undefined for every input tried");
  }
  std::vector<result> rows =
      unmeasured(function, function.measure == measure::none ? status::no_limit : status::pass, "");
  for (std::size_t w = 0; w < rows.size(); ++w) {
    const tally& found = measured.by_width[w];
    result& row = rows[w];
    if (!found.failures.empty()) row.status = status::fail;
    row.max_ulp = found.worst.size.ulps;
    row.worst_input = input_texts(function, found.worst.input);
    row.exhaustive = measured.exhaustive;
    row.inputs = found.inputs;
    row.failed = found.failed;
    row.suspected = found.suspected;
    row.profile = profile_of(function, found);
    for (const caught& one : found.failures) {
      row.failures.emplace_back(describe(function, one)).replay =
          replay_of(function, inputs_to_replay(function, one, row.width, launch), row.width, how);
    }
  }
  return rows;
}

result result_of(const subject& function, const breakdown& broken, const options& how) {
  result row = unmeasured(function, status::fail, "")[0];
  row.width = broken.width;
  row.failed = 1;
  failure& told = row.failures.emplace_back(describe(function, broken.failure));
  told.actual.clear();
  told.stage.clear();
  told.replay = replay_of(function, broken.failure.vector, broken.width, how);
  return row;
}

}  // namespace sheaf::verify
