#pragma once

#include <bitset>

#include "../state/group_table.hpp"

namespace sheaf::detail {

/// A guess at the few keys that most rows have, where the others are many. Their rows stay in each
/// thread's own table, which the others then don't crowd. A wrong guess costs only time.
class frequent_keys {
 public:
  /// Null if the table's rows are spread more evenly.
  static std::unique_ptr<frequent_keys> of(const group_table& sample);

  /// Writes 1 for each row whose key may be frequent, and else 0.
  void flag(const group_index& like, std::span<const vec* const> keys, int count, key_room& room,
            std::uint8_t* flags) const;

 private:
  static constexpr int hash_bits = 20;
  std::bitset<std::size_t{1} << hash_bits> hashes_;
};

}  // namespace sheaf::detail
