// Numbers the distinct rows of some keys.
//
// Each group's codes are stored in order of number, and the rest is an index over them that can be
// made again at any time: a direct map while the codes' ranges are small, and else a hash table.
#pragma once

#include <sheaf/query/query.hpp>

#include <optional>
#include <span>

#include "key_coder.hpp"
#include "wire.hpp"

namespace sheaf::detail {

struct table_context {
  budget& account;
  isa set;
  grouping strategy;
  /// About how many rows are to come, which says how large a map is worth its set-up.
  std::int64_t rows;
};

class group_index {
 public:
  group_index(std::span<const data_type> types, const table_context& context);

  std::size_t size() const { return size_; }
  std::size_t keys() const { return coders_.size(); }

  /// Finds or adds the group of each row.
  void locate(std::span<const vec* const> values, int count, group_id* ids);
  void decode(std::size_t key, const group_id* ids, int count, vec& out) const;

  /// Adds another's groups, and returns their numbers here. `first_key` renumbers that key's
  /// values.
  zeroed_array<group_id> absorb(const group_index& other, const group_id* first_key = nullptr);
  void write(wire_writer& out) const;
  /// Into an index that is empty.
  void read(wire_reader& in);

  /// The groups in order of their keys, with nulls last.
  zeroed_array<group_id> sorted(const cpu& on, budget& account) const;

  /// A group's codes, which are 0 for a null, and then a word with a bit for each null.
  const std::int64_t* codes_of(std::size_t id) const { return &codes_[id * (keys() + 1)]; }

 private:
  /// The codes of one key that have been seen, and those that the map has room for.
  struct code_range {
    std::int64_t low = INT64_MAX;
    std::int64_t high = INT64_MIN;
    bool nulls = false;
    std::int64_t base = 0;
    std::int64_t span = 0;
    /// With one more place after the span, if there is room for null.
    std::int64_t places = 0;
  };
  using code_vectors = std::span<const vec* const>;

  bool widen_ranges(code_vectors codes, int count);
  void choose_index();
  bool plan_map(int slack_divisor);
  void rebuild_map();
  void find_direct(group_id* map, code_vectors codes, int count, group_id* ids);
  void find_hashed(hash_slots& slots, code_vectors codes, int count, group_id* ids);
  group_id add(code_vectors codes, int row);

  table_context context_;
  std::vector<key_coder> coders_;
  std::vector<code_range> ranges_;
  zeroed_array<std::int64_t> codes_;
  std::size_t size_ = 0;

  /// A group's number plus one, at the place of its codes.
  std::optional<zeroed_array<group_id>> map_;
  std::size_t map_size_ = 0;
  std::optional<hash_slots> slots_;
  /// A hashed index tries a map again at this many groups.
  std::size_t next_try_ = 0;
};

}  // namespace sheaf::detail
