#pragma once

#include <vector>

#include "../../columns/vec.hpp"
#include "../expr_node.hpp"

namespace sheaf::detail {

/// The literals of an `is_in`. A sparse bitmap of their hashes rules out most rows with no branch,
/// and only the others are searched for.
class member_set {
 public:
  /// `members` are sorted, and must outlive it.
  member_set(held_as held, const std::vector<scalar>& members);

  /// `out.valid` is set.
  void find(const vec& values, int count, vec& out) const;

 private:
  bool has(const vec& values, int row) const;
  std::uint64_t place_of(std::uint64_t word) const {
    return (word * 0x9E3779B97F4A7C15U) >> shift_;
  }

  held_as held_;
  const std::vector<scalar>& members_;
  int shift_;
  std::vector<std::uint64_t> bits_;
  /// If the members are whole numbers close together, the bitmap has a bit for each from this one
  /// on instead, and nothing is searched.
  std::optional<std::int64_t> first_;
};

}  // namespace sheaf::detail
