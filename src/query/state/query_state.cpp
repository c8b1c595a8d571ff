#include "query_state.hpp"

namespace sheaf::detail {
namespace {

std::vector<data_type> key_types(const plan& of) {
  std::vector<data_type> types;
  types.reserve(of.keys.size());
  for (const int key : of.keys) types.push_back(of.rows[key].type);
  return types;
}

}  // namespace

query_state::query_state(std::shared_ptr<const plan> of, std::shared_ptr<budget> account, isa set,
                         grouping strategy, std::int64_t rows)
    : plan_(std::move(of)),
      account_(std::move(account)),
      groups_(key_types(*plan_), {*account_, set, strategy, rows}),
      rows_(*account_) {
  for (const cell_plan& cell : plan_->cells) {
    cells_.push_back(make_cells(cell, plan_->rows, {*account_, set, strategy, rows}));
  }
}

void query_state::add(const evaluator& values, int count) {
  std::array<const vec*, plan::most_keys> keys;
  for (std::size_t k = 0; k < plan_->keys.size(); ++k) keys[k] = &values[plan_->keys[k]];
  per_row<group_id> ids;
  groups_.locate(std::span(keys).first(plan_->keys.size()), count, ids.data());

  const located_rows rows{ids.data(), count, groups_.size()};
  rows_.add(rows, nullptr, nullptr);
  for (std::size_t k = 0; k < cells_.size(); ++k) {
    const cell_plan& cell = plan_->cells[k];
    cells_[k]->add(rows, &values[cell.a], cell.b != no_step ? &values[cell.b] : nullptr);
  }
}

void query_state::seal() {
  for (const auto& column : cells_) column->seal(groups_.size());
}

void query_state::absorb(const query_state& other) {
  const zeroed_array<group_id> numbers = groups_.absorb(other.groups_);
  const renumbering from{other.groups_.size(), numbers.data(), groups_.size()};
  rows_.absorb(other.rows_, from);
  for (std::size_t k = 0; k < cells_.size(); ++k) cells_[k]->absorb(*other.cells_[k], from);
}

void query_state::write(wire_writer& out) const {
  groups_.write(out);
  rows_.write(out, groups_.size());
  for (const auto& column : cells_) column->write(out, groups_.size());
}

void query_state::read(wire_reader& in) {
  groups_.read(in);
  rows_.read(in, groups_.size());
  for (const auto& column : cells_) column->read(in, groups_.size());
}

}  // namespace sheaf::detail
