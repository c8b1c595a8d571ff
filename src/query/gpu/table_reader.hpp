// Brings a device's tables into the host's partial state.
#pragma once

#include "../state/partitions.hpp"
#include "device_table.hpp"
#include "text_numbers.hpp"

namespace sheaf::detail {

class table_reader {
 public:
  table_reader(const cpu& on, query_state& state, const check_in& pause);
  table_reader(const table_reader&) = delete;
  table_reader& operator=(const table_reader&) = delete;
  ~table_reader();

  void read_groups(const device_table& from, const table_layout& layout,
                   const numbered_texts& texts);
  void read_pairs(const device_table& from, const table_layout& layout,
                  const numbered_texts& texts);
  /// At least as many as have been read.
  std::size_t groups() const;
  /// Leaves the state with all that was read, and with the groups of the sealed tables that it has.
  void finish();

 private:
  class worker;

  template <class Take>
  void read(const device_table& from, bool with_carries, const Take& take);

  const cpu& on_;
  query_state& state_;
  const check_in& pause_;
  per_thread<worker> workers_;
  /// After only one, no two workers share a group.
  int tables_read_ = 0;
};

}  // namespace sheaf::detail
