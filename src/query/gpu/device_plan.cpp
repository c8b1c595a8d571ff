#include "device_plan.hpp"

#include <algorithm>

#include "../../columns/reject.hpp"

namespace sheaf::detail {
namespace {

/// Compile time grows faster than a kernel does.
constexpr std::size_t most_operations = 2000;

template <class Visit>
void for_each_operand(const step& one, const Visit& visit) {
  for (const int operand : {one.in[0], one.in[1], one.in[2], one.guard}) {
    if (operand != no_step) visit(operand);
  }
}

bool involves_text(const program& steps, int number) {
  bool any = steps[number].type.held() == held_as::text;
  for_each_operand(steps[number],
                   [&](int k) { any = any || steps[k].type.held() == held_as::text; });
  return any;
}

bool is_broad(const scalar& value) { return value.whole != static_cast<std::int64_t>(value.whole); }

}  // namespace

device_plan::device_plan(const plan& planned) : of(planned), host_reads(of.columns.size()) {
  stages.reserve(of.filters.size() + 1);
  for (const filter_plan& filter : of.filters)
    divide(stages.emplace_back(device_stage{&filter.steps, filter.keep}),
           std::span(&filter.keep, 1));
  divide(stages.emplace_back(device_stage{&of.rows, no_step}), of.carried);

  for (int k = 0; k < host.size(); ++k) {
    if (host[k].does == op::input) host_reads[host[k].place] = true;
    if (can_overflow(host[k].does, host[k].type)) doubts = add_input({type_of("b")});
  }
  std::size_t operations = of.cells.size();
  for (const device_stage& stage : stages) operations += std::ranges::count(stage.needed, true);
  if (operations > most_operations)
    reject("the query has {} operations, and a device takes at most {}", operations,
           most_operations);
}

int device_plan::add_input(const device_input& made) {
  const auto found = std::ranges::find_if(inputs, [&](const device_input& one) {
    return one.column == made.column && one.host_step == made.host_step &&
           one.numbered == made.numbered;
  });
  if (found != inputs.end()) return static_cast<int>(found - inputs.begin());
  inputs.push_back(made);
  return static_cast<int>(inputs.size()) - 1;
}

device_input device_plan::input_for(const device_stage& stage, int number, int host_step) const {
  const step& one = (*stage.steps)[number];
  if (one.type.held() != held_as::text) return {one.type, no_step, host_step};
  const auto place = static_cast<int>(std::ranges::find(of.carried, number) - of.carried.begin());
  const bool has_values = std::ranges::count(of.keys, place) > 0 ||
                          std::ranges::any_of(of.cells, [place](const cell_plan& cell) {
                            return cell.a == place && cell.what != cell_plan::keeps::nulls;
                          });
  return {type_of(has_values ? "I" : "b"), no_step, host_step, has_values ? place : no_step};
}

void device_plan::divide(device_stage& stage, std::span<const int> roots) {
  const program& steps = *stage.steps;
  stage.needed.resize(steps.size());
  stage.inputs.resize(steps.size(), no_step);
  std::vector<bool> on_host(steps.size());
  for (const int root : roots) stage.needed[root] = true;
  for (int k = steps.size() - 1; k >= 0; --k) {
    const bool takes_text = stage.needed[k] && involves_text(steps, k);
    on_host[k] = on_host[k] || takes_text;
    for_each_operand(steps[k], [&](int operand) {
      on_host[operand] = on_host[operand] || on_host[k];
      stage.needed[operand] = stage.needed[operand] || (stage.needed[k] && !takes_text);
    });
  }

  std::vector<int> host_steps(steps.size(), no_step);
  for (int k = 0; k < steps.size(); ++k) {
    if (on_host[k]) host_steps[k] = host.add(renumbered(steps[k], host_steps));
    if (!stage.needed[k]) continue;
    if (involves_text(steps, k)) {
      stage.inputs[k] = add_input(input_for(stage, k, host_steps[k]));
    } else if (steps[k].does == op::input) {
      stage.inputs[k] = add_input({steps[k].type, steps[k].place});
    }
    has_broad_literal = has_broad_literal || std::ranges::any_of(steps[k].values, is_broad);
  }
}

std::string device_plan::describe() const {
  std::string text;
  if (host.size() > 0) text += "On the host, for all rows\n" + host.describe(of.column_labels());
  text += "Inputs of the kernel\n";
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    const device_input& one = inputs[k];
    std::string what = "whether the host's steps overflowed";
    if (one.column != no_step) what = of.column_labels()[one.column];
    if (one.host_step != no_step)
      what = fmt::format("the host's ${}{}", one.host_step,
                         one.numbered != no_step ? ", numbered" : "");
    text += fmt::format("  in{} = {}\n", k, what);
  }
  text += "On the host, at the end\n  the rows that spill, which a call's report counts\n";
  for (const cell_plan& cell : of.cells) {
    const data_type& type = of.type_of_carried(cell.a);
    const bool is_extreme =
        cell.what == cell_plan::keeps::least || cell.what == cell_plan::keeps::greatest;
    const bool may_be_broad = type.is == kind::decimal && !type.is_narrow();
    const bool by_values = is_extreme && (may_be_broad || type.held() == held_as::text);
    if (cell.what != cell_plan::keeps::distinct && !by_values) continue;
    text += fmt::format("  the {} of ${}, from the distinct values that the device finds{}\n",
                        is_extreme ? "extreme" : "count", of.carried[cell.a],
                        is_extreme && may_be_broad ? ", if some have over 64 bits" : "");
  }
  return text + "  the results\n";
}

}  // namespace sheaf::detail
