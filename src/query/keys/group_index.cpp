#include "group_index.hpp"

namespace sheaf::detail {
namespace {

constexpr std::uint64_t slots_salt = 0x243F6A8885A308D3U;

/// A vector of packed keys, beside those that are stored.
struct packed_keys {
  bool equals(int row, group_id id) const {
    std::uint64_t differs = 0;
    for (std::size_t k = 0; k < width; ++k)
      differs |= known[(id * width) + k] ^ rows[(k * vector_rows) + row];
    return differs == 0;
  }
  void compare(group_ids ids, std::uint8_t* differ) const {
    const auto each = [ids, differ](const packed_keys keys) {
#pragma GCC unroll 4
      for (int j = 0; j < count_of(ids); ++j) differ[j] = keys.equals(j, ids[j]) ? 0 : 1;
    };
    width == 1 ? each({known, rows, 1}) : each(*this);
  }
  void store(int row, group_id id) const {
    for (std::size_t k = 0; k < width; ++k) known[(id * width) + k] = rows[(k * vector_rows) + row];
  }

  std::uint64_t* known;
  const std::uint64_t* rows;
  std::size_t width;
};

}  // namespace

key_room::key_room(std::size_t keys, isa set) : words(keys, set) {
  values.reserve(keys);
  value_pointers.reserve(keys);
  for (std::size_t k = 0; k < keys; ++k) value_pointers.push_back(&values.emplace_back(set));
}

std::uint64_t* key_room::packed(std::size_t width) {
  if (width > width_) packed_ = vector_block(width * sizeof(std::uint64_t));
  width_ = std::max(width_, width);
  return static_cast<std::uint64_t*>(packed_.get());
}

group_index::group_index(std::vector<data_type> types, const table_context& context)
    : context_(context),
      types_(std::move(types)),
      layout_(keys() * key_words::words_per_key),
      stored_(context.account),
      size_(keys() == 0 ? 1 : 0) {
  long_texts_.reserve(keys());
  while (long_texts_.size() < keys()) long_texts_.emplace_back(context);
}

void group_index::pack(std::span<const vec* const> values, int count, key_room& room) {
  for (std::size_t k = 0; k < keys(); ++k)
    room.words.encode(k, types_[k].held(), *values[k], count, &long_texts_[k]);
  located_ += count;
  if (size_ == 0 || !layout_.pack(room.words, count, room.packed(layout_.width()))) {
    widen_layout(room.words, count);
    layout_.pack(room.words, count, room.packed(layout_.width()));
  }
  stored_.cover((size_ + count) * layout_.width());
}

void group_index::locate(std::span<const vec* const> values, int count, group_id* ids,
                         key_room& room) {
  if (keys() == 0) {
    std::fill_n(ids, count, 0);
    return;
  }
  pack(values, count, room);
  choose_index();
  if (map_) find_direct(map_->data(), room, count, ids);
  if (slots_) find_hashed(*slots_, room.words, room.packed(1), count, ids);
}

void group_index::widen_layout(const key_words& words, int count) {
  key_survey seen(words.size());
  seen.add(words, count);
  map_.reset();
  if (size_ == 0) {
    layout_ = layout_.widened(seen, words, count, false);
    return;
  }
  key_room room(keys(), context_.set);
  for_each_vector(size_, [&](group_ids ids) {
    words_of(ids, room);
    seen.add(room.words, count_of(ids));
  });
  repacked_ += size_;
  key_layout wider = layout_.widened(seen, words, count, repacked_ > (8 * located_) + (1 << 18));
  const std::size_t width = wider.width();
  // Each vector is read before it is written, so the same width needs no second array.
  zeroed_array<std::uint64_t> other(context_.account, width != layout_.width() ? size_ * width : 0);
  std::uint64_t* const to = width != layout_.width() ? other.data() : stored_.data();
  for_each_vector(size_, [&](group_ids ids) {
    words_of(ids, room);
    const packed_keys packed{to, room.packed(width), width};
    wider.pack(room.words, count_of(ids), room.packed(width));
    for (int j = 0; j < count_of(ids); ++j) packed.store(j, ids[j]);
  });
  if (width != layout_.width()) stored_ = std::move(other);
  layout_ = std::move(wider);
}

void group_index::choose_index() {
  if (map_) return;
  // A map costs 4 bytes a place, and a hash table up to 24 for each group.
  const std::size_t most_places = std::max(context_.map_places, 16 * size_);
  const grouping wanted = context_.strategy;
  const bool hashed = wanted == grouping::hashed || wanted == grouping::shared_hashed ||
                      wanted == grouping::global_hashed;
  if (!hashed && layout_.bits() < 32 && (std::size_t{1} << layout_.bits()) <= most_places) {
    slots_.reset();
    // Texts use few of the values that their bits could have, and those in clusters.
    const bool sparse = std::ranges::count(types_, held_as::text, &data_type::held) > 0;
    const std::size_t places = std::size_t{1} << layout_.bits();
    group_id* const map = map_.emplace(context_.account, places, sparse).data();
    for (group_id id = 0; id < size_; ++id) map[stored_[id]] = id + 1;
  } else if (!slots_) {
    hash_slots& slots = slots_.emplace(context_);
    if (size_ == 0) return;
    slots.reserve(size_);
    key_room room(keys(), context_.set);
    for_each_vector(size_, [&](group_ids ids) {
      words_of(ids, room);
      per_row<std::uint32_t> hashes;
      room.words.hash(count_of(ids), slots_salt, hashes.data());
      slots.add_distinct(std::span(hashes).first(ids.size()));
    });
  }
}

void group_index::drop_index() {
  map_.reset();
  slots_.reset();
}

void group_index::find_direct(group_id* map, key_room& room, int count, group_id* ids) {
  if (layout_.bits() == 0 && size_ == 1) {
    std::fill_n(ids, count, 0);
    return;
  }
  const std::uint64_t* const packed = room.packed(1);
  const bool far = (sizeof *map << layout_.bits()) > 4 * cached_bytes;
  if (!look_up(map, packed, count, ids, room.ahead, far)) return;

  per_row<std::uint8_t> fresh;
  vectorised(context_.set, [&fresh, ids, count] {
    for (int j = 0; j < count; ++j) fresh[j] = ids[j] >> 31;
  });
  std::uint64_t* const stored = stored_.data();
  auto groups = static_cast<group_id>(size_);
  for_each_flagged<1>(fresh.data(), count, [&](int j) {
    group_id& entry = map[packed[j]];
    if (entry == 0) {
      stored[groups] = packed[j];
      entry = ++groups;
    }
    ids[j] = entry - 1;
  });
  size_ = groups;
}

void group_index::find_hashed(hash_slots& slots, const key_words& words,
                              const std::uint64_t* packed, int count, group_id* ids) {
  // Of the words and not the packed key, so that a new layout leaves the slots alone.
  per_row<std::uint32_t> hashes;
  words.hash(count, slots_salt, hashes.data());
  slots.find_or_add(std::span(hashes).first(count), ids,
                    packed_keys{stored_.data(), packed, layout_.width()});
  size_ = slots.size();
}

void group_index::hash_values(std::span<const vec* const> values, int count, std::uint64_t salt,
                              key_room& room, std::uint32_t* hashes) const {
  for (std::size_t k = 0; k < keys(); ++k)
    room.words.encode(k, types_[k].held(), *values[k], count, nullptr);
  room.words.hash(count, salt, hashes);
}

void group_index::words_of(group_ids ids, key_room& room) const {
  if (keys() == 0) return;
  const std::size_t width = layout_.width();
  std::uint64_t* const packed = room.packed(width);
  for (std::size_t k = 0; k < width; ++k) {
    std::ranges::transform(ids, packed + (k * vector_rows),
                           [width, from = &stored_[k]](group_id id) { return from[id * width]; });
  }
  for (std::size_t k = 0; k < keys(); ++k) layout_.unpack(packed, count_of(ids), k, room.words);
}

void group_index::values_of(group_ids ids, key_room& room) const {
  words_of(ids, room);
  for (std::size_t k = 0; k < keys(); ++k)
    room.words.decode(k, types_[k], count_of(ids), long_texts_[k], room.values[k]);
}

void group_index::write(wire_writer& out) const {
  if (keys() == 0) return;
  out.put(std::uint64_t{size_});
  key_room room(keys(), context_.set);
  for_each_vector(size_, [&](group_ids ids) {
    values_of(ids, room);
    for (std::size_t k = 0; k < keys(); ++k)
      out.put_vector(types_[k].held(), room.values[k], count_of(ids));
  });
}

void group_index::read(wire_reader& in) {
  if (keys() == 0) return;
  const std::size_t groups = in.get_count();
  wire_reader::expect(groups <= most_groups);
  key_room room(keys(), context_.set);
  for_each_vector(groups, [&](group_ids ids) {
    for (std::size_t k = 0; k < keys(); ++k)
      in.get_vector(types_[k], room.values[k], count_of(ids));
    // They are distinct, and must keep their numbers.
    pack(room.value_pointers, count_of(ids), room);
    const packed_keys packed{stored_.data(), room.packed(1), layout_.width()};
    for (int j = 0; j < count_of(ids); ++j) packed.store(j, size_++);
  });
}

}  // namespace sheaf::detail
