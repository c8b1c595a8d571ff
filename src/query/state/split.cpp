// Deals a state's groups out to machines.
#include "partitions.hpp"

namespace sheaf::detail {
namespace {

/// Not that of partitions, so that a piece's groups still spread over those.
constexpr std::uint64_t piece_salt = 0xA4093822299F31D0U;

using groups_by_piece = std::vector<std::vector<group_id>>;

groups_by_piece deal(const group_table& table, std::size_t pieces) {
  groups_by_piece dealt(pieces);
  if (table.groups().keys() == 0) {
    dealt[0] = {0};
    return dealt;
  }
  table_room room(table);
  for_each_vector(table.size(), [&](group_ids ids) {
    table.groups().values_of(ids, room.keys);
    per_row<std::uint32_t> hashes;
    table.groups().hash_values(room.keys.value_pointers, count_of(ids), piece_salt, room.keys,
                               hashes.data());
    for (int j = 0; j < count_of(ids); ++j) dealt[(hashes[j] * pieces) >> 32].push_back(ids[j]);
  });
  return dealt;
}

}  // namespace

std::vector<std::shared_ptr<query_state>> split_state(const cpu& on, const query_state& state,
                                                      std::size_t pieces) {
  std::vector<groups_by_piece> dealt(state.tables.size());
  for_each_unit(on, dealt.size(),
                [&](std::size_t k) { dealt[k] = deal(*state.tables[k], pieces); });

  std::vector<std::shared_ptr<query_state>> made(pieces);
  for_each_unit(on, pieces, [&](std::size_t piece) {
    made[piece] = std::make_shared<query_state>(state.planned, run_options{});
    group_table& table = *made[piece]->tables.emplace_back(made[piece]->make_table(
        on.instructions(), map_places_for(state.groups() / static_cast<std::int64_t>(pieces))));
    table_room room(table);
    for (std::size_t k = 0; k < dealt.size(); ++k) {
      for_each_vector_of(dealt[k][piece],
                         [&](group_ids from) { table.absorb(*state.tables[k], from, room); });
    }
    table.seal();
  });
  return made;
}

}  // namespace sheaf::detail
