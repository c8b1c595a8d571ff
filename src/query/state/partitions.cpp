#include "partitions.hpp"

namespace sheaf::detail {
namespace {

constexpr std::uint64_t partition_salt = 0x13198A2E03707344U;

/// Enough for threads to balance, and few enough that a vector has several rows for each.
std::size_t partitions_for(const cpu& on) {
  return std::clamp<std::size_t>(std::bit_ceil(4U * on.threads()), 16, most_partitions);
}

/// Calls `visit(ids, parts)` for each vector of a table's groups.
template <class Visit>
void for_each_assigned(const partitions& among, const group_table& table, const Visit& visit) {
  table_room room(table);
  for_each_vector(table.size(), [&](group_ids ids) {
    table.groups().values_of(ids, room.keys);
    per_row<std::uint8_t> parts;
    among.assign(room.keys.value_pointers, count_of(ids), room.keys, parts.data());
    visit(ids, parts.data());
  });
}

}  // namespace

void rows_by_part::sort(const std::uint8_t* parts, int count, std::size_t part_count) {
  count_ = count;
  // First each row's place within its part.
  std::array<std::uint32_t, most_partitions> sizes;
  std::fill_n(sizes.begin(), part_count, 0);
  for_each_located(parts, count, [&](std::size_t part, int j) { places_[j] = sizes[part]++; });
  starts_[0] = 0;
  for (std::size_t part = 0; part < part_count; ++part)
    starts_[part + 1] = starts_[part] + sizes[part];
  for (int j = 0; j < count; ++j) places_[j] += starts_[parts[j]];
  for_each_located(places_.data(), count, [this](std::size_t place, int j) { rows_[place] = j; });
}

partitions::partitions(const cpu& on, query_state& state, const group_table& sample,
                       const check_in& pause)
    : on_(on), state_(state), pause_(pause) {
  const std::size_t count = partitions_for(on);
  state.tables.reserve(count);
  while (size() < count)
    state.tables.push_back(state.make_table(on.instructions(), (std::size_t{1} << 24) / count));

  const std::vector<data_type>& types = sample.groups().types();
  if (types.size() > 1 || !types[0].is_narrow()) return;
  by_low_bits_ = true;
  std::vector<std::size_t> sizes(count);
  for_each_assigned(*this, sample, [&](group_ids ids, const std::uint8_t* parts) {
    for (const std::uint8_t part : std::span(parts, ids.size())) ++sizes[part];
  });
  by_low_bits_ = std::ranges::max(sizes) * count <= sample.size() * 3 / 2;
}

void partitions::assign(std::span<const vec* const> keys, int count, key_room& room,
                        std::uint8_t* parts) const {
  const auto keep_low_bits = [&, mask = size() - 1](const auto* numbers) {
    keys[0]->compute([=] {
      SHEAF_INDEPENDENT
      for (int j = 0; j < count; ++j) parts[j] = numbers[j] & mask;
    });
  };
  if (by_low_bits_) {
    keep_low_bits(keys[0]->narrow());
    return;
  }
  per_row<std::uint32_t> hashes;
  (*this)[0].groups().hash_values(keys, count, partition_salt, room, hashes.data());
  keep_low_bits(hashes.data());
}

void partitions::absorb(std::span<const group_table* const> others) {
  // For each of the others, its groups in order of their partitions, and where each of those ends.
  struct listing {
    zeroed_array<group_id> ids;
    std::vector<std::size_t> ends;
  };
  std::vector<listing> listings;
  listings.reserve(others.size());
  for (const group_table* other : others) {
    listings.push_back({{state_.account, other->size()}, std::vector<std::size_t>(size() + 1)});
  }
  for_each_unit(on_, others.size(), [&](std::size_t k) {
    auto& [ids, ends] = listings[k];
    const zeroed_array<std::uint8_t> all_parts(state_.account, others[k]->size());
    for_each_assigned(*this, *others[k], [&](group_ids some, const std::uint8_t* parts) {
      std::copy_n(parts, some.size(), &all_parts[some[0]]);
    });
    const std::span parts(all_parts.data(), others[k]->size());
    for (const std::uint8_t part : parts) ++ends[part + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    for (group_id id = 0; id < parts.size(); ++id) ids[ends[parts[id]]++] = id;
  });

  for_each_unit(on_, size(), [&](std::size_t part) {
    table_room room((*this)[part]);
    for (std::size_t k = 0; k < others.size(); ++k) {
      const auto& [ids, ends] = listings[k];
      const std::span listed(ids.data() + (part > 0 ? ends[part - 1] : 0), ids.data() + ends[part]);
      for_each_vector_of(listed, [&](group_ids from) {
        pause_();
        (*this)[part].absorb(*others[k], from, room);
      });
    }
  });
}

void partitions::seal() {
  for_each_unit(on_, size(), [this](std::size_t part) { (*this)[part].seal(); });
}

void merge_tables(const cpu& on, std::span<const group_table* const> tables, query_state& state,
                  const check_in& pause) {
  const group_table& largest = *std::ranges::max(tables, {}, &group_table::size);
  std::int64_t groups = 0;
  for (const group_table* one : tables) groups += std::ssize(*one);
  if (groups > many_groups && !state.planned->keys.empty()) {
    partitions all(on, state, largest, pause);
    all.absorb(tables);
    all.seal();
    return;
  }
  group_table& all =
      *state.tables.emplace_back(state.make_table(on.instructions(), map_places_for(groups)));
  for (const group_table* one : tables) all.absorb(*one);
  all.seal();
}

}  // namespace sheaf::detail
