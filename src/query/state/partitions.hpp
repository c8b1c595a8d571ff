// Many groups are spread over tables by their keys. Each group then exists once, however many
// threads there are, and no merge is serial.
#pragma once

#include "../threads.hpp"
#include "query_state.hpp"

namespace sheaf::detail {

inline constexpr std::size_t most_partitions = 256;
/// More groups than this are worth partitions.
inline constexpr std::int64_t many_groups = 1 << 18;

/// A vector's rows, in order of the parts that they belong to.
class rows_by_part {
 public:
  void sort(const std::uint8_t* parts, int count, std::size_t part_count);

  std::span<const row_number> of(std::size_t part) const {
    return std::span(rows_).subspan(starts_[part], starts_[part + 1] - starts_[part]);
  }
  /// Where each row went.
  std::span<const row_number> places() const { return std::span(places_).first(count_); }

 private:
  per_row<row_number> rows_;
  per_row<row_number> places_;
  std::array<row_number, most_partitions + 1> starts_;
  int count_ = 0;
};

class partitions {
 public:
  /// Gives `state` its tables, which are empty. `sample` is a sealed table with some of the keys.
  partitions(const cpu& on, query_state& state, const group_table& sample, const check_in& pause);

  std::size_t size() const { return state_.tables.size(); }
  group_table& operator[](std::size_t part) const { return *state_.tables[part]; }

  /// Finds the partition of each row of some keys.
  void assign(std::span<const vec* const> keys, int count, key_room& room,
              std::uint8_t* parts) const;
  /// Takes all groups of some sealed tables.
  void absorb(std::span<const group_table* const> others);
  void seal();

 private:
  const cpu& on_;
  query_state& state_;
  const check_in& pause_;
  /// One integer key whose low bits are even is spread by those, which keeps each partition's keys
  /// dense enough for a direct map. Others are spread by a hash.
  bool by_low_bits_ = false;
};

/// Whether tables have too many groups to be merged into one.
bool need_partitions(std::span<const group_table* const> tables);
/// Makes one sealed table of some that aren't sealed. The merges of each round run side by side.
std::unique_ptr<group_table> merge_in_pairs(const cpu& on,
                                            std::vector<std::unique_ptr<group_table>> tables);
/// Gives an empty state the groups of some sealed tables.
void merge_tables(const cpu& on, std::span<const group_table* const> tables, query_state& state,
                  const check_in& pause);

}  // namespace sheaf::detail
