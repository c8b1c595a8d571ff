#include "plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "../table/lookup.hpp"
#include "../values/reject.hpp"

namespace sheaf::verify {
namespace {

constexpr std::array all_widths = {1, 2, 3, 4, 8, 16};

void set_limit(subject& function, double ulps, measure kind) {
  function.limit = ulps;
  function.measure = kind;
  if (ulps == 0) function.measure = measure::rounded;
  if (std::isinf(ulps)) function.measure = measure::none;
}

double cuda_limit(const builtin& row, scalar type) {
  return type == scalar::f64 ? row.ulps.cuda_double : row.ulps.cuda_float;
}

void set_limit(subject& function, const builtin& row) {
  if (function.rules == standard::cuda && cuda_limit(row, function.type) != limits::absent) {
    set_limit(function, cuda_limit(row, function.type), measure::whole);
  } else if (function.type == scalar::f32 && row.quirks.float_tolerance > 0) {
    function.measure = measure::tolerance;
    function.tolerance = [gap = row.quirks.float_tolerance](const call&, wide) { return gap; };
  } else {
    // C sets no limits. OpenCL's for doubles are those for floats, with IEEE 754's division.
    const bool as_double = function.type == scalar::f64 ||
                           (function.rules == standard::host && row.results[0].host != nullptr);
    set_limit(function, as_double ? row.ulps.opencl_double : row.ulps.opencl_float,
              measure::fractional);
  }
}

void set_parameters(subject& function, std::span<const scalar> types, std::span<const domain> own,
                    std::span<const domain> asked) {
  if (asked.size() > 1 && asked.size() != types.size()) {
    reject("{} takes {} arguments, so it can't have {} domains", function.name, types.size(),
           asked.size());
  }
  for (std::size_t k = 0; k < types.size(); ++k) {
    std::vector<domain> domains;
    for (const auto list : {own, asked}) {
      if (!list.empty()) domains.push_back(list[list.size() == 1 ? 0 : k]);
    }
    function.parameters.emplace_back(types[k], domains);
  }
}

subject from_row(const builtin& row, scalar type, std::string name, standard rules,
                 std::span<const domain> domains) {
  const signature types = signature_of(row, type);
  subject function{.name = std::move(name),
                   .type = type,
                   .results = types.results,
                   .formulas = row.results,
                   .quirks = row.quirks,
                   .rules = rules};
  set_parameters(function, types.parameters, row.domains, domains);
  set_limit(function, row);
  return function;
}

spelling plain_call(const std::string& name, const subject& function) {
  std::string text = name + "({0}";
  for (std::size_t k = 1; k < function.parameters.size(); ++k) text += fmt::format(", {{{}}}", k);
  return spelled(text + (function.results.size() > 1 ? ", {3})" : ")"));
}

/// Why the device has no such built-in, if so.
std::string absence_of(const builtin& row, const subject& function, const target& on) {
  if (on.rules() == standard::host) {
    return row.results[0].host == nullptr ? "the C library has no such function" : "";
  }
  if (on.rules() == standard::cuda) {
    const bool has = cuda_limit(row, function.type) != limits::absent &&
                     (!row.cuda || !row.cuda(function.type, 1).empty());
    return has ? "" : "CUDA has no such function";
  }
  if (row.quirks.least_opencl > on.traits().version) return "it needs OpenCL C 2.0";
  if (row.quirks.rounded_division && !on.traits().rounded_division) {
    return "the device doesn't offer correctly rounded division";
  }
  return "";
}

std::string missing_type(const subject& function, const target& on) {
  std::vector<scalar> types = function.results;
  for (const value_set& set : function.parameters) types.push_back(set.type);
  for (const scalar type : types) {
    if (type == scalar::f64 && !on.traits().doubles) return "the device has no doubles";
    if (about(type).bytes == 8 && !is_real(type) && !on.traits().int64) {
      return "the device has no 64-bit integers";
    }
  }
  return "";
}

point parse_input(const subject& function, const std::string& text) {
  if (std::ranges::count(text, ',') + 1 != std::ssize(function.parameters)) {
    reject("{} takes {} arguments, unlike the input '{}'", function.name,
           function.parameters.size(), text);
  }
  point input{};
  for (std::size_t k = 0, start = 0; k < function.parameters.size(); ++k) {
    const std::size_t end = text.find(',', start);
    input[k] = parse_value(function.parameters[k].type, text.substr(start, end - start));
    start = end + 1;
  }
  return input;
}

/// Applies the options, and adds a subject for each group of widths that is judged alike.
void add(std::vector<subject>& all, subject function, const options& how, const target& on,
         bool has_all_widths) {
  const bool has_vectors = on.rules() == standard::opencl;
  const bool of_floats =
      std::ranges::count(function.results, scalar::f64) == 0 && function.type != scalar::f64;
  function.flushes = function.quirks.may_flush || (of_floats && !on.traits().float_subnormals) ||
                     (how.flush_subnormals && (of_floats || on.rules() == standard::opencl));
  for (const std::string& text : how.inputs) function.given.push_back(parse_input(function, text));
  if (function.skip.empty()) function.skip = missing_type(function, on);

  std::vector<int> widths;
  for (const int width : all_widths) {
    const bool by_default = width == 1 || (has_all_widths && has_vectors);
    if (how.widths.empty() ? by_default : std::ranges::count(how.widths, width) > 0)
      widths.push_back(width);
  }
  if (has_vectors && !function.quirks.by_width) {
    function.widths = widths;
    all.push_back(std::move(function));
    return;
  }
  for (const int width : widths) {
    subject& one = all.emplace_back(function);
    one.widths = {width};
    if (width > 1 && !has_vectors) one.skip = "only OpenCL has vector functions";
  }
}

void check_description(const description& own) {
  const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == ':'; };
  if (!own.launch && (own.name.empty() || !std::ranges::all_of(own.name, in_name))) {
    reject("the entry '{}' is not the name of a function", own.name);
  }
  if (own.like.empty() == !own.reference)
    reject("{} needs one reference: a built-in's name or a function", own.name);
  if (own.ulp && own.tolerance) reject("{} has both an ulp limit and a tolerance", own.name);
  if (own.ulp && !std::isgreaterequal(*own.ulp, 0))
    reject("the ulp limit {} is not 0 or more", *own.ulp);
  if (own.reference && (own.parameters.empty() || own.parameters.size() > 3 ||
                        own.results.empty() || own.results.size() > 2)) {
    reject("{} must have 1 to 3 parameters, and 1 or 2 results", own.name);
  }
}

subject from_reference(const description& own, standard rules) {
  subject function{.name = own.name,
                   .type = own.parameters[0],
                   .results = own.results,
                   .quirks = {.fixed = nullptr},
                   .rules = rules};
  set_parameters(function, own.parameters, {}, own.domains);
  for (std::size_t k = 0; k < own.results.size(); ++k) {
    function.formulas.push_back(
        {.screen = [&own, k](const call& at) { return own.reference(at.values)[k]; }});
  }
  return function;
}

std::vector<subject> from_like(const description& own, standard rules) {
  std::vector<std::string> types = own.types;
  if (types.empty() && own.parameters.empty()) types = {"float"};
  std::vector<subject> found;
  for (const auto& [row, type] : look_up({own.like}, types)) {
    if (row->quirks.whole_vector)
      reject("{} can't be a reference: it takes a whole vector", own.like);
    if (!own.parameters.empty() &&
        signature_of(*row, type) != signature{own.results, own.parameters})
      continue;
    subject& function = found.emplace_back(from_row(*row, type, own.name, rules, own.domains));
    if (!own.strict_edges && (own.ulp || own.tolerance)) function.quirks.fixed = nullptr;
  }
  if (found.empty()) reject("the signature of {} is none that {} has", own.name, own.like);
  return found;
}

}  // namespace

void check_options(const options& how) {
  for (const int width : how.widths) {
    if (std::ranges::count(all_widths, width) == 0) {
      reject("there is no vector width {}. The widths are: {}", width, fmt::join(all_widths, ", "));
    }
  }
  if (how.samples < 0 || how.samples > std::int64_t{1} << 32) {
    reject("{} samples are not from 0 to 2^32", how.samples);
  }
  if (!std::isgreater(how.timeout, 0)) reject("the timeout {} is not above 0", how.timeout);
  if (how.exhaustive && !how.inputs.empty())
    reject("a run can't be both exhaustive and of given inputs");
}

std::vector<subject> plan(const builtins& chosen, const options& how, const target& on) {
  std::vector<subject> all;
  for (const auto& [row, type] : look_up(chosen.functions, chosen.types)) {
    subject function = from_row(*row, type, row->name, on.rules(), chosen.domains);
    function.text = on.rules() == standard::cuda ? row->cuda : row->opencl;
    if (!function.text) {
      function.text = plain_call(row->name + (on.rules() == standard::cuda ? "{f}" : ""), function);
    }
    function.skip = absence_of(*row, function, on);
    function.command = {"--function", row->name};
    add(all, std::move(function), how, on, !how.exhaustive);
  }
  return all;
}

std::vector<subject> plan(const description& own, const options& how, const target& on) {
  check_description(own);
  std::vector<subject> all;
  for (subject& function :
       own.reference ? std::vector{from_reference(own, on.rules())} : from_like(own, on.rules())) {
    if (own.ulp) set_limit(function, *own.ulp, measure::fractional);
    if (own.tolerance) {
      function.measure = measure::tolerance;
      function.limit = 0;
      function.tolerance = [&own](const call& at, wide expected) {
        return own.tolerance(at.values, expected);
      };
    }
    function.text = plain_call(own.name, function);
    function.command = own.command;
    add(all, std::move(function), how, on, false);
  }
  return all;
}

}  // namespace sheaf::verify
