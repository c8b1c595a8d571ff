// Numbers the distinct rows of some keys.
//
// Each group's packed key is stored in order of number, and the rest is an index over them that can
// be made again at any time: a direct map while packed keys have few bits, and else a hash table.
#pragma once

#include <optional>

#include "../../columns/read_ahead.hpp"
#include "../wire.hpp"
#include "key_layout.hpp"

namespace sheaf::detail {

/// Room to work on a vector of keys. A thread needs one, whatever indexes it visits.
class key_room {
 public:
  key_room(std::size_t keys, isa set);

  /// For so many columns of packed words.
  std::uint64_t* packed(std::size_t width);

  read_ahead ahead;
  key_words words;
  /// One for each key.
  std::vector<vec> values;
  std::vector<const vec*> value_pointers;

 private:
  vector_block packed_;
  std::size_t width_ = 0;
};

/// Reads each row's group from a map of their numbers plus one. Returns whether some had none,
/// whose numbers then have their top bit set. A map is `far` if it is too large for the cache.
template <class Place>
bool look_up(const group_id* map, const Place* places, int count, group_id* ids, read_ahead& ahead,
             bool far = false) {
  std::uint32_t any = 0;
  for (std::ptrdiff_t first = 0; first < count; first += read_ahead::slice) {
    ahead.advance();
    const std::ptrdiff_t end = std::min<std::ptrdiff_t>(first + read_ahead::slice, count);
    const std::ptrdiff_t next_end =
        far ? std::min<std::ptrdiff_t>(end + read_ahead::slice, count) : 0;
    for (std::ptrdiff_t j = end; j < next_end; ++j) __builtin_prefetch(map + places[j]);
    // A load may wait for the addresses of earlier stores, so several come first.
    constexpr int at_once = 8;
    std::ptrdiff_t j = first;
    for (; j + at_once <= end; j += at_once) {
      std::array<group_id, at_once> found;
#pragma GCC unroll 8
      for (int k = 0; k < at_once; ++k) found[k] = map[places[j + k]];
#pragma GCC unroll 8
      for (int k = 0; k < at_once; ++k) any |= ids[j + k] = found[k] - 1;
    }
    for (; j < end; ++j) any |= ids[j] = map[places[j]] - 1;
  }
  return any >> 31 != 0;
}

class group_index {
 public:
  group_index(std::vector<data_type> types, const table_context& context);

  std::size_t size() const { return size_; }
  std::size_t keys() const { return types_.size(); }
  const std::vector<data_type>& types() const { return types_; }
  const long_texts& texts_of(std::size_t key) const { return long_texts_[key]; }

  /// Finds or adds the group of each row. New ones may be numbered in any order.
  void locate(std::span<const vec* const> values, int count, group_id* ids, key_room& room);

  /// Hashes keys by their values alone, so that all indexes and machines agree.
  void hash_values(std::span<const vec* const> values, int count, std::uint64_t salt,
                   key_room& room, std::uint32_t* hashes) const;

  /// Fills `room.words`.
  void words_of(group_ids ids, key_room& room) const;
  /// Fills `room.values` too.
  void values_of(group_ids ids, key_room& room) const;
  /// Frees what only `locate` needs, which would make it again.
  void drop_index();

  void write(wire_writer& out) const;
  /// Into an index that is empty.
  void read(wire_reader& in);

 private:
  /// Leaves their words and their packed keys in `room`, and makes room to store them all.
  void pack(std::span<const vec* const> values, int count, key_room& room);
  void widen_layout(const key_words& words, int count);
  void choose_index();
  void find_direct(group_id* map, key_room& room, int count, group_id* ids);
  void find_hashed(hash_slots& slots, const key_words& words, const std::uint64_t* packed,
                   int count, group_id* ids);

  table_context context_;
  std::vector<data_type> types_;
  std::vector<long_texts> long_texts_;
  key_layout layout_;
  zeroed_array<std::uint64_t> stored_;
  std::size_t size_ = 0;
  /// Rows located, and groups packed again. The second must not outgrow the first.
  std::size_t located_ = 0;
  std::size_t repacked_ = 0;

  /// A group's number plus one, at the place that its packed key names.
  std::optional<zeroed_array<group_id>> map_;
  std::optional<hash_slots> slots_;
};

}  // namespace sheaf::detail
