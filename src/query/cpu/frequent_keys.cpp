#include "frequent_keys.hpp"

namespace sheaf::detail {
namespace {

constexpr std::uint64_t frequent_salt = 0x082EFA98EC4E6C89U;
constexpr std::int64_t least_rows = 8;
/// Few enough for the cache.
constexpr std::size_t most_keys = 1 << 15;

}  // namespace

std::unique_ptr<frequent_keys> frequent_keys::of(const group_table& sample) {
  std::vector<group_id> frequent;
  std::int64_t lead = 0;
  for_each_vector(sample.size(), [&](group_ids ids) {
    per_row<std::int64_t> rows;
    sample.count_rows(ids, rows.data());
    for (int j = 0; j < count_of(ids); ++j) {
      if (rows[j] >= least_rows) frequent.push_back(ids[j]);
      lead += rows[j] >= least_rows ? rows[j] : -rows[j];
    }
  });
  // In sorted rows, keys that were frequent don't come again, but then most of them were.
  if (lead <= 0 || frequent.size() > std::min(most_keys, sample.size() / 8)) return nullptr;

  auto made = std::make_unique<frequent_keys>();
  table_room room(sample);
  for_each_vector_of(frequent, [&](group_ids ids) {
    per_row<std::uint32_t> hashes;
    sample.groups().values_of(ids, room.keys);
    sample.groups().hash_values(room.keys.value_pointers, count_of(ids), frequent_salt, room.keys,
                                hashes.data());
    for (int j = 0; j < count_of(ids); ++j) made->hashes_[hashes[j] >> (32 - hash_bits)] = true;
  });
  return made;
}

void frequent_keys::flag(const group_index& like, std::span<const vec* const> keys, int count,
                         key_room& room, std::uint8_t* flags) const {
  per_row<std::uint32_t> hashes;
  like.hash_values(keys, count, frequent_salt, room, hashes.data());
#pragma GCC unroll 8
  for (int j = 0; j < count; ++j) flags[j] = hashes_[hashes[j] >> (32 - hash_bits)] ? 1 : 0;
}

}  // namespace sheaf::detail
