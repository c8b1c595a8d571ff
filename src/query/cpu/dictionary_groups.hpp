#pragma once

#include "../../columns/batch_reader.hpp"
#include "../state/group_table.hpp"

namespace sheaf::detail {

/// Where all keys are dictionary columns, remembers the group of each combination of their indices,
/// so that a batch's values are read and looked up once, and not in every row.
class dictionary_groups {
 public:
  dictionary_groups(const plan& of, isa set) : plan_(of), indices_(set), codes_(set) {}

  /// Tells it the batch of the next rows, and its place in the input.
  void enter(const batch& from, std::int64_t number);
  /// For when the table is replaced.
  void forget() { batch_ = -1; }

  /// Finds or adds the groups of some rows. False if that must be done by their values.
  bool locate(const batch& from, const row_set& rows, group_table& table, table_room& room,
              group_id* ids);
  /// Whether nothing but `locate` needs a column.
  bool is_only_key(int place) const { return only_key_[place]; }

 private:
  bool find_codes(const row_set& rows);
  void find_readers();

  const plan& plan_;
  std::int64_t batch_ = -1;
  /// One for each key, or none.
  std::vector<column_view> index_columns_;
  std::vector<int> places_;
  std::vector<std::int64_t> entries_;
  std::vector<bool> only_key_;
  /// A group's number plus one, for each code.
  std::vector<group_id> known_;
  vec indices_;
  vec codes_;
};

}  // namespace sheaf::detail
