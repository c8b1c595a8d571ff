// The cells that hot loops touch: 64-bit lanes under `add` or `greatest`. A group's lanes lie side
// by side, so a row costs one vector operation and at most one cache miss for eight of them.
#pragma once

#include <vector>

#include "../../columns/read_ahead.hpp"
#include "located_rows.hpp"

namespace sheaf::detail {

/// A row adds less than 2^51 in magnitude to a lane, so a vector of rows less than 2^61.
inline constexpr int lane_input_bits = 51;
/// Between vectors a lane is within this, in magnitude, so nothing overflows.
inline constexpr std::int64_t lane_limit = std::int64_t{1} << 62;

/// What a vector of rows brings to each lane. A thread needs one, whatever tables it visits.
class lane_inputs {
 public:
  lane_inputs(std::size_t lanes, isa set);

  /// Room for a lane's values.
  std::int64_t* write(int lane) { return inputs_[lane].write<std::int64_t>(); }
  /// The same, with what it holds, after `clear`.
  std::int64_t* accumulate(int lane) {
    const bool cleared = (*this)[lane] == zero_rows.data();
    std::int64_t* const room = write(lane);
    if (cleared) std::fill_n(room, vector_rows, 0);
    return room;
  }
  void borrow(int lane, const std::int64_t* values) { inputs_[lane].borrow(values); }
  void clear(int lane) { borrow(lane, zero_rows.data()); }
  const std::int64_t* operator[](std::size_t lane) const { return inputs_[lane].narrow(); }

 private:
  std::vector<vec> inputs_;
};

class lane_table {
 public:
  enum class keeps : std::uint8_t {
    sum,
    /// As unsigned numbers, so that 0 is the worst.
    greatest
  };
  static constexpr int most_in_block = 8;

  lane_table(budget& account, isa set) : account_(account), set_(set) {}

  /// Before any rows. Returns its number.
  int add_lane(keeps what);
  std::size_t lanes() const { return lanes_; }
  void cover(std::size_t groups);

  /// Returns whether some sum has passed `lane_limit`, which the caller must mend. Inputs may be as
  /// large as lanes are if no two rows share a group.
  bool add(const located_rows& rows, const lane_inputs& inputs, read_ahead& ahead);

  std::int64_t& at(int lane, group_id id) const {
    const block& in = blocks_[lane / most_in_block];
    return in.cells[(id * in.width) + (lane % most_in_block)];
  }
  void get(int lane, group_ids ids, std::int64_t* to) const;

 private:
  struct block {
    zeroed_array<std::int64_t> cells;
    /// A power of two, so that no row lies in two cache lines.
    std::size_t width = 0;
    /// All ones for the lanes that keep the greatest.
    std::array<std::uint64_t, most_in_block> greatest{};
  };

  budget& account_;
  isa set_;
  std::vector<block> blocks_;
  std::size_t lanes_ = 0;
};

}  // namespace sheaf::detail
