// From groups to the columns of a result, which threads make in whole chunks.
#include "../../columns/pages.hpp"
#include "../../columns/table_data.hpp"
#include "../cpu/evaluator.hpp"
#include "../keys/key_order.hpp"
#include "partitions.hpp"

namespace sheaf::detail {
namespace {

constexpr std::int64_t chunk_rows = 16 * vector_rows;
/// Tables are freed after so many chunks for each thread.
constexpr std::int64_t step_chunks = 16;

/// Where a chunk's groups are: at these places in the sorted order, or else in one table.
struct chunk_plan {
  const group_table* table;
  std::int64_t first;
};

class chunk_maker {
 public:
  chunk_maker(const query_state& state, const table_data& result, isa set, std::int64_t rows)
      : memory(std::make_unique<std::pmr::monotonic_buffer_resource>(
            ((rows + 16) * 16 * result.types.size()), page_resource())),
        state_(state),
        plan_(*state.planned),
        results_(plan_.results, set),
        room_(plan_.keys.size(), set),
        part_(set) {
    writers_.reserve(result.types.size());
    for (const data_type& type : result.types) writers_.emplace_back(type, *memory);
    if (state.tables.size() == 1) return;
    const std::size_t columns = plan_.keys.size() + plan_.aggregates.size();
    gathered_.reserve(columns);
    while (gathered_.size() < columns) gathered_.emplace_back(set);
  }

  void make(const chunk_plan& from, const sorted_group* order, table_data::chunk& chunk) {
    for (column_writer& writer : writers_) writer.start(chunk.rows);
    for (std::int64_t done = 0; done < chunk.rows; done += vector_rows) {
      const auto count = static_cast<int>(std::min<std::int64_t>(vector_rows, chunk.rows - done));
      per_row<group_id> room;
      const auto ids = std::span(room).first(count);
      if (order == nullptr) {
        std::iota(ids.begin(), ids.end(), from.first + done);
        append(*from.table, ids);
        continue;
      }
      const auto groups = std::span(order + from.first + done, count);
      if (state_.tables.size() > 1) {
        append_from_many(groups);
      } else {
        std::ranges::transform(groups, ids.begin(), &sorted_group::id);
        append(*state_.tables[0], ids);
      }
    }
    chunk.columns.reserve(writers_.size());
    for (column_writer& writer : writers_) chunk.columns.push_back(writer.finish());
  }

  std::unique_ptr<std::pmr::monotonic_buffer_resource> memory;

 private:
  /// The keys are in `room_`, and `load(place, out)` brings an aggregate.
  template <class Load>
  void write_rows(int count, const Load& load) {
    auto writer = writers_.begin();
    for (const vec& key : room_.values) (writer++)->append(key, count);
    results_.run(count, load);
    for (const int output : plan_.outputs) (writer++)->append(results_[output], count);
  }

  void append(const group_table& from, group_ids ids) {
    from.groups().values_of(ids, room_);
    write_rows(count_of(ids),
               [&](int place, vec& out) { from.finish(plan_.aggregates[place], ids, out); });
  }

  /// Collects the groups table by table, and then puts them back in order.
  void append_from_many(std::span<const sorted_group> groups) {
    const auto count = static_cast<int>(groups.size());
    per_row<std::uint8_t> parts;
    std::ranges::transform(groups, parts.begin(), &sorted_group::part);
    rows_by_part by_part;
    by_part.sort(parts.data(), count, state_.tables.size());
    per_row<group_id> all_ids;
    for (int j = 0; j < count; ++j) all_ids[by_part.places()[j]] = groups[j].id;

    const std::size_t keys = plan_.keys.size();
    const auto held = [&](std::size_t k) {
      return (k < keys ? plan_.type_of_carried(plan_.keys[k]) : plan_.aggregates[k - keys].type)
          .held();
    };
    for (std::size_t part = 0, kept = 0; part < state_.tables.size(); ++part) {
      const group_ids ids = std::span(all_ids).subspan(kept, by_part.of(part).size());
      if (ids.empty()) continue;
      const group_table& from = *state_.tables[part];
      from.groups().values_of(ids, room_);
      for (std::size_t k = 0; k < gathered_.size(); ++k) {
        if (k >= keys) from.finish(plan_.aggregates[k - keys], ids, part_);
        gathered_[k].append(held(k), static_cast<int>(kept), k < keys ? room_.values[k] : part_,
                            std::span(all_rows).first(ids.size()));
      }
      kept += ids.size();
    }
    const auto restore = [&](std::size_t k, vec& out) {
      out.append(held(k), 0, gathered_[k], by_part.places());
    };
    for (std::size_t k = 0; k < keys; ++k) restore(k, room_.values[k]);
    write_rows(count, [&](int place, vec& out) { restore(keys + place, out); });
  }

  const query_state& state_;
  const plan& plan_;
  evaluator results_;
  key_room room_;
  vec part_;
  /// The keys, and then the aggregates.
  std::vector<vec> gathered_;
  std::vector<column_writer> writers_;
};

std::shared_ptr<table_data> empty_result(const plan& of) {
  auto made = std::make_shared<table_data>();
  made->names.reserve(of.keys.size() + of.outputs.size());
  for (const named_expr& key : of.asked.by) made->names.push_back(key.name);
  for (const named_expr& output : of.asked.aggregates) made->names.push_back(output.name);
  made->types = of.key_types();
  made->types.reserve(made->names.size());
  for (const int output : of.outputs) made->types.push_back(of.results[output].type);
  return made;
}

}  // namespace

table make_result(const cpu& on, const query_state& state, const run_options& options,
                  budget& account, const std::function<void(std::size_t)>& done_with) {
  const default_float_mode mode;
  const check_in pause(options, state.rows_read);
  std::vector<const group_index*> indexes;
  indexes.reserve(state.tables.size());
  std::int64_t groups = 0;
  for (const auto& one : state.tables) groups += std::ssize(*indexes.emplace_back(&one->groups()));
  const bool sorts = state.planned->asked.sort && groups > 1;
  const zeroed_array<sorted_group> order =
      sorts ? sort_groups(on, indexes, account, pause) : zeroed_array<sorted_group>(account);

  const std::shared_ptr<table_data> made = empty_result(*state.planned);
  std::vector<chunk_plan> plans;
  const auto cut = [&](const group_table* from, std::int64_t rows) {
    for (std::int64_t first = 0; first < rows; first += chunk_rows) {
      plans.push_back({from, first});
      made->chunks.push_back({std::min(chunk_rows, rows - first), {}});
    }
  };
  for (const auto& one : state.tables) cut(one.get(), sorts ? 0 : std::ssize(*one));
  cut(nullptr, sorts ? groups : 0);

  per_thread<chunk_maker> makers(on);
  const auto new_maker = [&] {
    const std::int64_t share = std::max(groups / on.threads(), std::min(groups, chunk_rows));
    return std::make_unique<chunk_maker>(state, *made, on.instructions(), share);
  };
  std::size_t first_needed = 0;
  const std::size_t step = step_chunks * on.threads();
  for (std::size_t done = 0; done < plans.size(); done += step) {
    for_each_unit(on, std::min(step, plans.size() - done), [&](std::size_t k) {
      if (plans.size() > 1) pause();
      table_data::chunk& chunk = made->chunks[done + k];
      makers.use(new_maker,
                 [&](chunk_maker& own) { own.make(plans[done + k], order.data(), chunk); });
      for (const column_chunk& column : chunk.columns) account.take(column.bytes());
    });
    const group_table* const next = done + step < plans.size() ? plans[done + step].table : nullptr;
    for (; done_with && next != nullptr && state.tables[first_needed].get() != next; ++first_needed)
      done_with(first_needed);
  }
  for (chunk_maker* one : makers.made()) made->memory.push_back(std::move(one->memory));
  return table(made);
}

}  // namespace sheaf::detail
