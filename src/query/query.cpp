#include <sheaf/cpu/float_mode.hpp>
#include <sheaf/query/query.hpp>

#include "gpu/run.hpp"
#include "state/partitions.hpp"

namespace sheaf {
namespace {

template <class Executor>
table aggregate_on(const Executor& on, const cpu& host, const source& rows, const query& asked,
                   const run_options& options) {
  const detail::default_float_mode mode;
  const detail::bound_plan bound(rows.reader(), asked);
  detail::query_state state(bound.planned, options);
  scan_rows(on, rows.reader(), bound, options, state);
  return make_result(host, state, options, state.account,
                     [&state](std::size_t table) { state.tables[table].reset(); });
}

template <class Executor>
partial_result partial_on(const Executor& on, const source& rows, const query& asked,
                          const run_options& options) {
  const detail::default_float_mode mode;
  const detail::bound_plan bound(rows.reader(), asked);
  auto state = std::make_shared<detail::query_state>(bound.planned, options);
  scan_rows(on, rows.reader(), bound, options, *state);
  return partial_result(std::move(state));
}

template <class Executor>
partial_result merge_on(const Executor& on, std::span<const partial_result> parts,
                        const run_options& options) {
  if (parts.empty()) detail::reject("merge needs at least one partial result");
  const detail::default_float_mode mode;
  auto all = std::make_shared<detail::query_state>(parts[0].state().planned, options);
  const std::string identity = parts[0].identity();
  std::vector<const detail::group_table*> tables;
  for (const partial_result& part : parts) {
    if (part.identity() != identity) {
      detail::reject(
          "partial result {} is of another query than the first, or its columns have other types",
          &part - parts.data());
    }
    for (const auto& one : part.state().tables) tables.push_back(one.get());
    all->rows_read += part.state().rows_read;
  }
  const detail::check_in pause(options, all->rows_read);
  if constexpr (std::same_as<Executor, device>) {
    merge_tables(on, tables, *all, pause, options.report);
  } else {
    merge_tables(on, tables, *all, pause);
  }
  return partial_result(std::move(all));
}

}  // namespace

std::vector<std::string> query::columns() const {
  detail::column_finder finder;
  if (where) finder.visit(*where);
  for (const auto* list : {&by, &aggregates}) {
    for (const named_expr& one : *list) finder.visit(one.value);
  }
  return {finder.names.begin(), finder.names.end()};
}

table aggregate(const cpu& on, source rows, const query& asked, const run_options& options) {
  return aggregate_on(on, on, rows, asked, options);
}

table aggregate(const device& on, source rows, const query& asked, const run_options& options) {
  return aggregate_on(on, on.host, rows, asked, options);
}

partial_result partial(const cpu& on, source rows, const query& asked, const run_options& options) {
  return partial_on(on, rows, asked, options);
}

partial_result partial(const device& on, source rows, const query& asked,
                       const run_options& options) {
  return partial_on(on, rows, asked, options);
}

partial_result merge(std::span<const partial_result> parts, const run_options& options,
                     const cpu& on) {
  return merge_on(on, parts, options);
}

partial_result merge(std::span<const partial_result> parts, const run_options& options,
                     const device& on) {
  return merge_on(on, parts, options);
}

device::device(std::string_view name, const device_limits& limits)
    : workspaces_(std::make_shared<detail::workspace_pool>(name, limits)) {}

std::string device::id() const { return workspaces_->traits.id; }

std::string explain(const device& on, const source& rows, const query& asked) {
  const detail::bound_plan bound(rows.reader(), asked);
  return bound.planned->describe() + describe_on(on, *bound.planned);
}

std::string explain(const source& rows, const query& asked) {
  return detail::bound_plan(rows.reader(), asked).planned->describe();
}

table partial_result::finish(const cpu& on, const run_options& options) const {
  detail::budget account(options.memory_limit);
  return make_result(on, *state_, options, account);
}

std::int64_t partial_result::groups() const { return state_->groups(); }

std::string partial_result::identity() const { return identity_of(*state_->planned); }

std::vector<partial_result> partial_result::split(int pieces, const cpu& on) const {
  constexpr int most_pieces = 1 << 20;
  if (pieces < 1 || pieces > most_pieces)
    detail::reject("split makes 1 to {} pieces, not {}", most_pieces, pieces);
  const auto states = split_state(on, *state_, pieces);
  return {states.begin(), states.end()};
}

std::string partial_result::to_bytes() const { return detail::to_bytes(*state_); }

partial_result partial_result::from_bytes(std::string_view bytes) {
  const detail::default_float_mode mode;
  return partial_result(detail::state_from_bytes(bytes));
}

}  // namespace sheaf
