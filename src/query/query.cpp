#include <sheaf/cpu/float_mode.hpp>
#include <sheaf/query/query.hpp>

#include <set>

#include "cpu/scan.hpp"

namespace sheaf {

using detail::budget;

std::vector<std::string> query::columns() const {
  std::vector<const detail::expr_node*> pending;
  if (where) pending.push_back(&where->node());
  for (const auto* list : {&by, &aggregates}) {
    for (const named_expr& one : *list) pending.push_back(&one.value.node());
  }
  std::set<const detail::expr_node*> seen;
  std::set<std::string> names;
  while (!pending.empty()) {
    const detail::expr_node* const node = pending.back();
    pending.pop_back();
    if (!seen.insert(node).second) continue;
    if (node->operation == "col") names.insert(node->argument);
    for (const expr& operand : node->operands) pending.push_back(&operand.node());
  }
  return {names.begin(), names.end()};
}

table aggregate(const cpu& on, source rows, const query& asked, const run_options& options) {
  const detail::default_float_mode mode;
  const auto account = std::make_shared<budget>(options.memory_limit);
  const detail::bound_plan bound(rows.reader(), asked);
  return make_table(on, *scan_rows(on, rows.reader(), bound, options, account), *account);
}

partial_result partial(const cpu& on, source rows, const query& asked, const run_options& options) {
  const detail::default_float_mode mode;
  const detail::bound_plan bound(rows.reader(), asked);
  return partial_result(
      scan_rows(on, rows.reader(), bound, options, std::make_shared<budget>(options.memory_limit)));
}

partial_result merge(std::span<const partial_result> parts, const run_options& options) {
  if (parts.empty()) detail::reject("merge needs at least one partial result");
  const detail::default_float_mode mode;
  const std::shared_ptr<const detail::plan>& planned = parts[0].state().planned();
  const std::string identity = identity_of(*planned);
  std::int64_t groups = 0;
  for (const partial_result& part : parts) {
    if (identity_of(*part.state().planned()) != identity) {
      detail::reject(
          "partial result {} is of another query than the first, or its columns have other types",
          &part - parts.data());
    }
    groups += static_cast<std::int64_t>(part.state().groups().size());
  }
  auto all = std::make_shared<detail::query_state>(
      planned, std::make_shared<budget>(options.memory_limit), cpu({.threads = 1}).instructions(),
      options.strategy, groups);
  for (const partial_result& part : parts) all->absorb(part.state());
  all->seal();
  return partial_result(std::move(all));
}

std::string explain(const source& rows, const query& asked) {
  return detail::bound_plan(rows.reader(), asked).planned->describe();
}

table partial_result::finish(const cpu& on, const run_options& options) const {
  budget account(options.memory_limit);
  return make_table(on, *state_, account);
}

std::string partial_result::to_bytes() const { return detail::to_bytes(*state_); }

partial_result partial_result::from_bytes(std::string_view bytes) {
  const detail::default_float_mode mode;
  return partial_result(detail::state_from_bytes(bytes));
}

}  // namespace sheaf
