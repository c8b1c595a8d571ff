// Merges partial tables on a device. Their groups become entries of one layout, and each block
// loads one table, or a piece of a large one. The host merges what has no lanes or doesn't fit
// them.
#include "entry_encoder.hpp"
#include "run.hpp"
#include "table_reader.hpp"

namespace sheaf::detail {

void merge_tables(const device& on, std::span<const group_table* const> tables, query_state& state,
                  const check_in& pause, device_report* report) {
  const workspace_pool::lease opened = on.workspaces().take();
  const plan& of = *state.planned;
  const isa set = on.host.instructions();
  table_survey seen(of, state.account, set);
  for (const group_table* one : tables) seen.add(*one);
  const guesses guessed = seen.guess();
  const table_layout layout(of, guessed, seen.nullable, opened->limits, state.strategy);

  entry_encoder encoder(of, layout, guessed, seen, set);
  const std::size_t words = sheaf_header_words + (guessed.rows * encoder.width());
  const zeroed_array<std::uint64_t> entries(state.account, words);
  std::vector<std::uint64_t> starts;
  std::size_t written = 0;
  std::unique_ptr<group_table> on_host = state.make_table(set, 0);
  table_room room(*on_host);
  for (const group_table* one : tables) {
    std::vector<group_id> left;
    for_each_vector(one->size(), [&](group_ids ids) {
      pause();
      if (ids[0] % entry_encoder::block_entries == 0) starts.push_back(written);
      encoder.encode(*one, ids, &entries[sheaf_header_words + (written * encoder.width())], left);
      written += ids.size();
      if (!layout.paired.empty()) on_host->absorb_cells(*one, ids, layout.paired, room);
    });
    for_each_vector_of(left, [&](group_ids ids) { on_host->absorb(*one, ids, room); });
    opened->report.host_rows += std::ssize(left);
  }
  starts.push_back(written);
  on_host->seal();
  if (on_host->size() > 0) state.tables.push_back(std::move(on_host));

  const workspace::block source =
      opened->upload<std::uint64_t>({entries.data(), words}, "the copy of the partial tables");
  const auto merged = device_table::of_groups(*opened, state.account, layout, written);
  merged->merge(layout, *source, starts, false, guessed.groups);
  table_reader reader(on.host, state, pause);
  reader.read_groups(*merged, layout, seen.texts);
  reader.finish();
  opened->report.rows = guessed.rows;
  opened->report.strategies = {layout.strategy()};
  if (report != nullptr) *report = std::move(opened->report);
}

}  // namespace sheaf::detail
