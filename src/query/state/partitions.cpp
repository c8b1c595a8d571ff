#include "partitions.hpp"

namespace sheaf::detail {
namespace {

constexpr std::uint64_t partition_salt = 0x13198A2E03707344U;

/// Enough for threads to balance, and few enough that a vector has several rows for each.
std::size_t partitions_for(const cpu& on) {
  return std::clamp<std::size_t>(std::bit_ceil(4U * on.threads()), 16, most_partitions);
}

std::int64_t groups_in(std::span<const group_table* const> tables) {
  std::int64_t groups = 0;
  for (const group_table* one : tables) groups += std::ssize(*one);
  return groups;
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
  std::vector<bucketed<group_id>> listings;
  listings.reserve(others.size());
  while (listings.size() < others.size()) listings.emplace_back(state_.account);
  for_each_unit(on_, others.size(), [&](std::size_t k) {
    const std::size_t groups = others[k]->size();
    const zeroed_array<std::uint8_t> all_parts(state_.account, groups);
    for_each_assigned(*this, *others[k], [&](group_ids some, const std::uint8_t* parts) {
      std::copy_n(parts, some.size(), &all_parts[some[0]]);
    });
    listings[k].sort(size(), groups, [&](const auto& visit) {
      for (group_id id = 0; id < groups; ++id) visit(all_parts[id], id);
    });
  });

  for_each_unit(on_, size(), [&](std::size_t part) {
    table_room room((*this)[part]);
    for (std::size_t k = 0; k < others.size(); ++k) {
      for_each_vector_of(listings[k][part], [&](group_ids from) {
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
  if (need_partitions(tables)) {
    partitions all(on, state, *std::ranges::max(tables, {}, &group_table::size), pause);
    all.absorb(tables);
    all.seal();
    return;
  }
  // A copy is worth making for each thread that has several tables to put in it.
  std::vector<std::unique_ptr<group_table>> copies(
      std::clamp<std::size_t>(tables.size() / 4, 1, on.threads()));
  for_each_unit(on, copies.size(), [&](std::size_t first) {
    copies[first] = state.make_table(on.instructions(), map_places_for(groups_in(tables)));
    for (std::size_t k = first; k < tables.size(); k += copies.size())
      copies[first]->absorb(*tables[k]);
  });
  state.tables.push_back(merge_in_pairs(on, std::move(copies)));
}

bool need_partitions(std::span<const group_table* const> tables) {
  return groups_in(tables) > 2 * many_groups && tables[0]->groups().keys() > 0;
}

std::unique_ptr<group_table> merge_in_pairs(const cpu& on,
                                            std::vector<std::unique_ptr<group_table>> tables) {
  while (tables.size() > 1) {
    const std::size_t kept = (tables.size() + 1) / 2;
    for_each_unit(on, tables.size() - kept, [&](std::size_t k) {
      std::unique_ptr<group_table> other = std::move(tables[kept + k]);
      if (other->size() > tables[k]->size()) std::swap(other, tables[k]);
      other->seal();
      tables[k]->absorb(*other);
    });
    tables.resize(kept);
  }
  tables[0]->seal();
  return std::move(tables[0]);
}

}  // namespace sheaf::detail
