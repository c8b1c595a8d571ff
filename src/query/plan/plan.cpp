#include "plan.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "../../columns/reject.hpp"
#include "lowering.hpp"

namespace sheaf::detail {
namespace {

using keeps = cell_plan::keeps;
using gives = aggregate_plan::gives;

template <class T>
int place_of(std::vector<T>& list, const T& wanted) {
  const auto found = std::ranges::find(list, wanted);
  if (found != list.end()) return static_cast<int>(found - list.begin());
  list.push_back(wanted);
  return static_cast<int>(list.size()) - 1;
}

/// Lowers aggregates to cells.
class aggregate_planner {
 public:
  aggregate_planner(lowering& rows, plan& into) : rows_(rows), build_(rows.build), plan_(into) {}

  aggregate_plan operator()(const expr& of) {
    const std::string_view name = of.node().operation;
    if (name == "count_rows") return {gives::count, type_of("l")};
    const std::vector<expr>& operands = of.node().operands;
    const int a = rows_.lower(operands[0]);
    const int b = name == "cov" || name == "corr" ? rows_.lower(operands[1]) : a;
    build_.origin = of;
    aggregate_plan made = operands.size() > 1 ? second_moment(of, a, b) : of_one(name, a);
    made.origin = of;
    return made;
  }

 private:
  int cell(keeps what, int a, int b = no_step) {
    return place_of(plan_.cells, {what, place_of(plan_.carried, a),
                                  b != no_step ? place_of(plan_.carried, b) : no_step});
  }

  void expect_number(int a) const {
    const data_type& type = build_.type(a);
    if (!type.is_number() && type.is != kind::boolean && type.is != kind::null) build_.mismatch(a);
  }

  aggregate_plan of_one(std::string_view name, int a) {
    const data_type type = build_.type(a);
    if (name == "n_unique")
      return {gives::distinct, type_of("l"), no_step, {cell(keeps::distinct, a)}};
    if (name == "count") return {gives::count, type_of("l"), cell(keeps::nulls, a)};
    if (name == "sum" || name == "mean") {
      if (type.is != kind::duration) expect_number(a);
      return {name == "sum" ? gives::sum : gives::mean,
              name == "sum" || type.is == kind::duration ? sum_type(type) : type_of("g"),
              cell(keeps::nulls, a),
              {cell(keeps::sum, a)},
              0,
              type.scale};
    }
    if (name == "any" || name == "all") a = build_.boolean(a);
    if (name.starts_with("nan") && type.is == kind::real)
      a = build_.only_if(build_.compare(op::equal, a, a), a);
    const keeps side = name.ends_with("min") || name == "all" ? keeps::least : keeps::greatest;
    return {gives::extreme, build_.type(a), cell(keeps::nulls, a), {cell(side, a)}};
  }

  static data_type sum_type(const data_type& of) {
    if (of.is == kind::duration) return of;
    if (of.is == kind::decimal) return data_type::decimal(of.scale);
    if (of.is == kind::real) return type_of("g");
    return type_of(of.is == kind::integer && of.least == 0 ? "L" : "l");
  }

  aggregate_plan second_moment(const expr& of, int a, int b) {
    const std::string_view name = of.node().operation;
    expect_number(a);
    expect_number(b);
    // Only rows that have both values count.
    const int x = a == b ? a : build_.only_if(build_.negation(build_.is_null(b)), a);
    const int y = a == b ? a : build_.only_if(build_.negation(build_.is_null(a)), b);
    aggregate_plan made{name == "std" ? gives::deviation : gives::covariance,
                        type_of("g"),
                        cell(keeps::nulls, x),
                        {cell(keeps::sum, x), cell(keeps::sum, y), cell(keeps::products, x, y)}};
    made.scale = build_.type(x).scale + build_.type(y).scale;
    if (name == "corr") {
      made.what = gives::correlation;
      made.cells.insert(made.cells.end(),
                        {cell(keeps::products, x, x), cell(keeps::products, y, y)});
      made.ddof = 1;
      return made;
    }
    const expr_node& ddof = of.node().operands.back().node();
    if (!ddof.is_literal() || ddof.type.format != "l" || ddof.value.whole < 0) {
      reject("in {}, ddof must be an integer of 0 or more", of.to_string());
    }
    made.ddof = static_cast<std::int64_t>(ddof.value.whole);
    return made;
  }

  lowering& rows_;
  builder& build_;
  plan& plan_;
};

/// The operands of the `&`s at the top of a condition, in stages. One that brings in a column
/// starts a stage, so that the column is read only in the rows that are left.
std::vector<std::vector<expr>> stages_of(const expr& condition) {
  constexpr std::size_t most_stages = 8;
  std::vector<std::vector<expr>> stages;
  std::set<const expr_node*> seen;
  column_finder finder;
  for (std::vector pending{condition}; !pending.empty();) {
    const expr next = std::move(pending.back());
    pending.pop_back();
    if (!seen.insert(&next.node()).second) continue;
    const std::vector<expr>& operands = next.node().operands;
    if (next.node().operation == "&") {
      pending.insert(pending.end(), operands.rbegin(), operands.rend());
      continue;
    }
    const std::size_t known = finder.names.size();
    finder.visit(next);
    if (stages.empty() || (finder.names.size() > known && stages.size() < most_stages))
      stages.emplace_back();
    stages.back().push_back(next);
  }
  return stages;
}

int lower_all_of(const std::vector<expr>& conditions, lowering& into) {
  int all = no_step;
  for (const expr& condition : conditions) {
    const int value = into.lower(condition);
    const data_type& type = into.build.type(value);
    if (type.is > kind::boolean)
      reject("the filter {} gives {}, not bool", condition.to_string(), type.name());
    all = all == no_step ? value : into.build.logic(op::both, all, value);
    into.build.guard = all;
  }
  return all;
}

void check_names(const query& asked) {
  if (asked.by.size() > plan::most_keys)
    reject("{} keys are more than {}", asked.by.size(), plan::most_keys);
  if (asked.by.empty() && asked.aggregates.empty()) reject("a query needs a key or an aggregate");
  std::set<std::string_view> names;
  for (const auto* list : {&asked.by, &asked.aggregates}) {
    for (const named_expr& one : *list) {
      if (!names.insert(one.name).second)
        reject("two columns of the result are named '{}'", one.name);
      if (one.name.find('\0') != std::string::npos) reject("a name in the result has a zero byte");
    }
  }
}

}  // namespace

plan::plan(query question, const std::function<data_type(const std::string&)>& type_of_column)
    : asked(std::move(question)) {
  check_names(asked);
  const auto reading_columns = [&](program& steps) {
    return lowering(steps, [&](const expr& leaf) {
      if (leaf.node().aggregates) {
        reject("{} can't be part of a key, a filter or another aggregate", leaf.to_string());
      }
      const int place = place_of(columns, leaf.node().argument);
      if (columns.size() > column_types.size())
        column_types.push_back(type_of_column(columns.back()));
      return builder(steps).input(place, column_types[place]);
    });
  };
  if (asked.where) {
    for (const std::vector<expr>& stage : stages_of(*asked.where)) {
      filter_plan& filter = filters.emplace_back();
      lowering condition = reading_columns(filter.steps);
      filter.keep = lower_all_of(stage, condition);
      filter.columns_so_far = static_cast<int>(columns.size());
    }
  }

  lowering of_rows = reading_columns(rows);
  for (const named_expr& key : asked.by)
    keys.push_back(place_of(carried, of_rows.lower(key.value)));
  aggregate_planner plan_aggregate(of_rows, *this);
  lowering of_groups(results, [&](const expr& leaf) {
    if (!leaf.node().aggregates) {
      reject("the column '{}' must be inside an aggregate, such as sum()", leaf.node().argument);
    }
    aggregates.push_back(plan_aggregate(leaf));
    return builder(results).input(static_cast<int>(aggregates.size()) - 1, aggregates.back().type);
  });
  for (const named_expr& output : asked.aggregates)
    outputs.push_back(of_groups.lower(output.value));
}

std::vector<data_type> plan::key_types() const {
  std::vector<data_type> types;
  types.reserve(keys.size());
  for (const int key : keys) types.push_back(type_of_carried(key));
  return types;
}

std::vector<std::string> plan::column_labels() const {
  std::vector<std::string> quoted;
  quoted.reserve(columns.size());
  for (const std::string& name : columns) quoted.push_back(fmt::format("column {:?}", name));
  return quoted;
}

std::string plan::describe() const {
  const std::vector<std::string> quoted = column_labels();
  std::string text;
  for (const filter_plan& filter : filters)
    text += fmt::format("Filter, keeping ${}\n{}", filter.keep, filter.steps.describe(quoted));
  text += "Rows\n" + rows.describe(quoted) + "Groups\n";
  for (std::size_t k = 0; k < keys.size(); ++k) {
    text += fmt::format("  key {:?} = ${}\n", asked.by[k].name, carried[keys[k]]);
  }
  text += "  count of rows\n";
  constexpr std::array cell_names{"count of nulls", "exact sum", "exact sum of products",
                                  "least",          "greatest",  "distinct values"};
  for (const cell_plan& cell : cells) {
    text += fmt::format("  {} of ${}{}\n", cell_names.at(static_cast<std::size_t>(cell.what)),
                        carried[cell.a],
                        cell.b != no_step ? fmt::format(" and ${}", carried[cell.b]) : "");
  }
  std::vector<std::string> made;
  made.reserve(aggregates.size());
  for (const aggregate_plan& one : aggregates) made.push_back(name_of(one.origin));
  text += fmt::format("Results, {}\n{}", asked.sort ? "sorted by key" : "in any order",
                      results.describe(made));
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    text += fmt::format("  {:?} = ${}\n", asked.aggregates[k].name, outputs[k]);
  }
  return text;
}

}  // namespace sheaf::detail
