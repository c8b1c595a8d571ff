#include <sheaf/cpu/float_mode.hpp>
#include <sheaf/cpu/for_each.hpp>

#include <numeric>

#include "../../columns/table_data.hpp"
#include "query_state.hpp"

namespace sheaf::detail {
namespace {

/// Threads make whole chunks.
constexpr std::int64_t chunk_rows = 16 * vector_rows;

/// `order` is null for groups in the order of their numbers.
void fill_chunk(const query_state& state, const group_id* order, std::int64_t first, isa set,
                const std::vector<data_type>& types, table_data::chunk& chunk) {
  const plan& planned = *state.planned();
  for (const data_type& type : types) chunk.columns.emplace_back(type, chunk.rows);
  evaluator results(planned.results, set);
  vec key(set);
  per_row<group_id> numbers;
  for (std::int64_t done = 0; done < chunk.rows; done += vector_rows) {
    const auto count = static_cast<int>(std::min<std::int64_t>(vector_rows, chunk.rows - done));
    std::iota(numbers.begin(), numbers.begin() + count, first + done);
    const group_id* const ids = order != nullptr ? order + first + done : numbers.data();
    std::size_t place = 0;
    for (; place < planned.keys.size(); ++place) {
      state.groups().decode(place, ids, count, key);
      chunk.columns[place].append(types[place], key, count);
    }
    results.run(count, [&](int which, vec& out) {
      state.finish(planned.aggregates[which], ids, count, out);
    });
    for (const int output : planned.outputs) {
      chunk.columns[place].append(types[place], results[output], count);
      ++place;
    }
  }
}

}  // namespace

table make_table(const cpu& on, const query_state& state, budget& account) {
  const default_float_mode mode;
  const plan& planned = *state.planned();
  auto made = std::make_shared<table_data>();
  for (const named_expr& key : planned.asked.by) made->names.push_back(key.name);
  for (const named_expr& output : planned.asked.aggregates) made->names.push_back(output.name);
  for (const int key : planned.keys) made->types.push_back(planned.rows[key].type);
  for (const int output : planned.outputs) made->types.push_back(planned.results[output].type);

  const auto groups = static_cast<std::int64_t>(state.groups().size());
  const zeroed_array<group_id> order = planned.asked.sort && groups > 1
                                           ? state.groups().sorted(on, account)
                                           : zeroed_array<group_id>(account);
  made->chunks.resize(ceil_div(groups, chunk_rows));
  share_out(on, std::ssize(made->chunks), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t k = begin; k < end; ++k) {
      table_data::chunk& chunk = made->chunks[k];
      chunk.rows = std::min(chunk_rows, groups - (k * chunk_rows));
      fill_chunk(state, order.data(), k * chunk_rows, on.instructions(), made->types, chunk);
      for (const column_chunk& column : chunk.columns) account.take(column.bytes());
    }
  });
  return table(std::move(made));
}

}  // namespace sheaf::detail
