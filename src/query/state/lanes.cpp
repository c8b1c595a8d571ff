#include "lanes.hpp"

namespace sheaf::detail {
namespace {

using word = std::uint64_t;

/// A block of lanes, and what a vector of rows brings to it.
struct block_update {
  word* cells;
  std::size_t width;
  /// Those past `lanes` are zeros.
  std::array<const word*, lane_table::most_in_block> inputs;
  int lanes;
  const word* greatest;
  const group_id* ids;
  int count;
  bool far;
  read_ahead* ahead;
};

/// Has its top bit set if a sum has passed the limit.
template <class T>
[[gnu::always_inline]] inline void note_sum(const T& sum, T& passed) {
  passed |= sum + word{lane_limit};
}

template <int Width>
struct row_of {
  using type [[gnu::vector_size(Width * sizeof(word))]] = word;
};

/// Adds rows to `Width` neighbouring lanes of their groups, from lane `first` on.
template <int Width, bool Greatest>
class row_adder {
 public:
  using row = typename row_of<Width>::type;

  [[gnu::always_inline]] row_adder(const block_update& with, int first)
      : cells_(with.cells + first) {
    std::copy_n(with.inputs.begin() + first, Width, inputs_.begin());
    std::memcpy(&greatest_, with.greatest + first, sizeof greatest_);
  }

  /// Turns the inputs into rows in a buffer. `Stride` is the width of a group's whole row.
  template <int Stride>
  [[gnu::always_inline]] void add(const group_id* ids, int first, int count) {
    constexpr int slice = read_ahead::slice;
    alignas(64) std::array<word, std::size_t{slice} * Width> turned;
    const auto turn = [&, inputs = inputs_](int rows) {
      for (std::ptrdiff_t j = 0; j < rows; ++j) {
#pragma GCC unroll 8
        for (int k = 0; k < Width; ++k) turned[(j * Width) + k] = inputs[k][first + j];
      }
    };
    count == slice ? turn(slice) : turn(count);
    const row* const from = reinterpret_cast<const row*>(turned.data());
    for_each_located(ids + first, count,
                     [&](std::size_t id, int j) { join(id * Stride, from[j]); });
  }

  /// The same for a whole slice, in registers of four words, where a row of eight would spill.
  template <int Stride>
  [[gnu::always_inline]] void add_by_fours(const group_id* ids, int first) {
    using four = row_of<4>::type;
    for (std::ptrdiff_t j = first; j < first + read_ahead::slice; j += 4) {
      // All loads come before the first store, as in `for_each_located`.
      const auto at = [&](int k) { return std::size_t{ids[j + k]} * Stride; };
      const std::array places{at(0), at(1), at(2), at(3)};
      std::array<four, Width> x;
#pragma GCC unroll 4
      for (int k = 0; k < Width; ++k) std::memcpy(&x[k], inputs_[k] + j, sizeof(four));
      const four even = __builtin_shufflevector(x[0], x[1], 0, 4, 2, 6);
      const four odd = __builtin_shufflevector(x[0], x[1], 1, 5, 3, 7);
      if constexpr (Width == 2) {
        join(places[0], __builtin_shufflevector(even, even, 0, 1));
        join(places[1], __builtin_shufflevector(odd, odd, 0, 1));
        join(places[2], __builtin_shufflevector(even, even, 2, 3));
        join(places[3], __builtin_shufflevector(odd, odd, 2, 3));
      } else {
        const four later_even = __builtin_shufflevector(x[2], x[3], 0, 4, 2, 6);
        const four later_odd = __builtin_shufflevector(x[2], x[3], 1, 5, 3, 7);
        join(places[0], __builtin_shufflevector(even, later_even, 0, 1, 4, 5));
        join(places[1], __builtin_shufflevector(odd, later_odd, 0, 1, 4, 5));
        join(places[2], __builtin_shufflevector(even, later_even, 2, 3, 6, 7));
        join(places[3], __builtin_shufflevector(odd, later_odd, 2, 3, 6, 7));
      }
    }
  }

  [[gnu::always_inline]] word passed() const {
    word any = 0;
    for (int k = 0; k < Width; ++k) any |= passed_[k] & ~greatest_[k];
    return any;
  }

 private:
  [[gnu::always_inline]] void join(std::size_t place, const row& value) {
    row& cell = *reinterpret_cast<row*>(cells_ + place);
    const row old = cell;
    row sum = old + value;
    note_sum(sum, passed_);
    if constexpr (Greatest) sum = (sum & ~greatest_) | ((old > value ? old : value) & greatest_);
    cell = sum;
  }

  word* cells_;
  std::array<const word*, Width> inputs_;
  row greatest_;
  row passed_{};
};

/// Each group's row is cut into pieces of these widths.
template <bool Greatest, bool ByFours, int Width, int Rest = 0>
[[gnu::always_inline]] inline word add_rows(const block_update& with) {
  constexpr int stride = Rest > 0 ? lane_table::most_in_block : Width;
  // Few enough for the first-level cache, and enough for their misses to overlap.
  constexpr int slice = read_ahead::slice;
  const auto fetch = [&](int first) {
    const int end = with.far ? std::min(first + slice, with.count) : 0;
    for (int j = first; j < end; ++j)
      __builtin_prefetch(with.cells + (std::size_t{with.ids[j]} * stride), 1);
  };
  const auto add = [&](auto& adder, int first) SHEAF_ALWAYS_INLINE {
    const int count = std::min(slice, with.count - first);
    if constexpr (ByFours) {
      if (count == slice) return adder.template add_by_fours<stride>(with.ids, first);
    }
    adder.template add<stride>(with.ids, first, count);
  };
  row_adder<Width, Greatest> front(with, 0);
  row_adder<std::max(Rest, 2), Greatest> back(with, stride - Width);
  fetch(0);
  for (int first = 0; first < with.count; first += slice) {
    fetch(first + slice);
    with.ahead->advance();
    add(front, first);
    if constexpr (Rest > 0) add(back, first);
  }
  return front.passed() | back.passed();
}

template <bool Greatest>
[[gnu::always_inline]] inline word add_rows(const block_update& with, isa set) {
  if (with.lanes <= 2) return add_rows<Greatest, false, 2>(with);
  if (set == isa::avx2) {
    if (with.lanes <= 4) return add_rows<Greatest, true, 4>(with);
    return with.lanes <= 6 ? add_rows<Greatest, true, 4, 2>(with)
                           : add_rows<Greatest, true, 4, 4>(with);
  }
  return with.lanes <= 4 ? add_rows<Greatest, false, 4>(with)
                         : add_rows<Greatest, false, lane_table::most_in_block>(with);
}

bool is_all(const word* input, const per_row<std::int64_t>& constant) {
  return input == static_cast<const void*>(constant.data());
}

/// Joins rows `first` to `end` in registers, and then into one group.
[[gnu::always_inline]] inline word add_to_one(const block_update& with, group_id id, int first,
                                              int end) {
  word passed = 0;
  for (int k = 0; k < with.lanes; ++k) {
    const word* const x = with.inputs[k];
    word& cell = with.cells[(id * with.width) + k];
    word joined = cell;
    if (is_all(x, zero_rows)) continue;
    if (with.greatest[k] != 0) {
      for (int j = first; j < end; ++j) joined = std::max(joined, x[j]);
    } else {
      const bool ones = is_all(x, one_rows);
      for (int j = ones ? end : first; j < end; ++j) joined += x[j];
      joined += ones ? end - first : 0;
      note_sum(joined, passed);
    }
    cell = joined;
  }
  return passed;
}

/// Rows of one group in a row would each wait for the store before.
[[gnu::always_inline]] inline word add_runs(const block_update& with) {
  word passed = 0;
  const group_id* const ids = with.ids;
  constexpr int stride = 16;
  const auto all_are = [ids](group_id id, int first) {
    group_id differs = 0;
    SHEAF_LANES
    for (int j = 0; j < stride; ++j) differs |= ids[first + j] ^ id;
    return differs == 0;
  };
  for (int first = 0, end = 0; first < with.count; first = end) {
    for (; end + stride <= with.count && all_are(ids[first], end); end += stride) {
      if (end % read_ahead::slice < stride) with.ahead->advance();
    }
    while (end < with.count && ids[end] == ids[first]) ++end;
    passed |= add_to_one(with, ids[first], first, end);
  }
  return passed;
}

/// So would rows of very few groups. A pass for each is quicker.
template <int Groups>
[[gnu::always_inline]] inline word add_to_few(const block_update& with) {
  alignas(64) per_row<word> ids;
  std::copy_n(with.ids, with.count, ids.data());
  word passed = 0;
  for (int k = 0; k < with.lanes; ++k) {
    const word* const x = with.inputs[k];
    std::array<word, Groups> sums{};
    with.ahead->advance((read_ahead::turns / 2 / with.lanes) + 1);
    for (int j = 0, count = with.count; j < count; ++j) {
      const word value = x[j];
      sums[0] += value;
#pragma GCC unroll 8
      for (word id = 1; id < Groups; ++id) sums[id] += value & -word{ids[j] == id};
    }
    for (int id = 1; id < Groups; ++id) sums[0] -= sums[id];
    for (int id = 0; id < Groups; ++id)
      note_sum(with.cells[(id * with.width) + k] += sums[id], passed);
  }
  return passed;
}

constexpr std::size_t few_groups = 4;

/// How many rows have another group than the row before.
int changes_in(const located_rows& rows, isa set) {
  int changes = 0;
  vectorised(set, [&changes, rows] {
    int counted = 0;
    for (int j = 1; j < rows.count; ++j) counted += rows.ids[j] != rows.ids[j - 1] ? 1 : 0;
    changes = counted;
  });
  return changes;
}

/// So would most rows, if one group has them. They take turns at so many stand-ins for it, which
/// lie past the last group.
constexpr group_id stand_ins = 8;

/// Guesses that group, and writes the rows' groups with its stand-ins.
group_id spread_commonest(const located_rows& rows, isa set, group_id* spread) {
  const group_id* const ids = rows.ids;
  const group_id middle = ids[rows.count / 2];
  const group_id commonest = ids[0] == middle ? middle : ids[rows.count - 1];
  vectorised(set, [=, count = rows.count, first = static_cast<group_id>(rows.groups)] {
    SHEAF_INDEPENDENT
    for (int j = 0; j < count; ++j)
      spread[j] = ids[j] == commonest ? first + (j & (stand_ins - 1)) : ids[j];
  });
  return commonest;
}

word gather_stand_ins(const block_update& with, std::size_t first, group_id id) {
  word passed = 0;
  for (int k = 0; k < with.lanes; ++k) {
    word& cell = with.cells[(id * with.width) + k];
    for (std::size_t other = first; other < first + stand_ins; ++other) {
      const word part = std::exchange(with.cells[(other * with.width) + k], 0);
      cell = with.greatest[k] != 0 ? std::max(cell, part) : cell + part;
    }
    if (with.greatest[k] == 0) note_sum(cell, passed);
  }
  return passed;
}

}  // namespace

lane_inputs::lane_inputs(std::size_t lanes, isa set) {
  inputs_.reserve(lanes);
  while (inputs_.size() < lanes) inputs_.emplace_back(set).borrow(zero_rows.data());
}

int lane_table::add_lane(keeps what) {
  const std::size_t place = lanes_ % most_in_block;
  if (place == 0) blocks_.push_back({zeroed_array<std::int64_t>(account_)});
  blocks_.back().width = std::max<std::size_t>(std::bit_ceil(place + 1), 2);
  blocks_.back().greatest[place] = what == keeps::greatest ? ~word{} : 0;
  return static_cast<int>(lanes_++);
}

void lane_table::cover(std::size_t groups) {
  for (block& one : blocks_) one.cells.cover(std::max(groups, few_groups) * one.width);
}

bool lane_table::add(const located_rows& rows, const lane_inputs& inputs, read_ahead& ahead) {
  const int changes = rows.groups > 1 ? changes_in(rows, set_) : 0;
  const bool runs = rows.groups == 1 || changes < rows.count / 64;
  const bool lopsided = !runs && rows.groups > few_groups && changes < rows.count / 2;
  alignas(64) per_row<group_id> spread;
  const group_id commonest = lopsided ? spread_commonest(rows, set_, spread.data()) : 0;
  if (lopsided) cover(rows.groups + stand_ins);
  word passed = 0;
  for (std::size_t first = 0; first < lanes_; first += most_in_block) {
    const block& in = blocks_[first / most_in_block];
    block_update with{reinterpret_cast<word*>(in.cells.data()),
                      in.width,
                      {},
                      static_cast<int>(std::min<std::size_t>(most_in_block, lanes_ - first)),
                      in.greatest.data(),
                      lopsided ? spread.data() : rows.ids,
                      rows.count,
                      rows.groups * in.width * sizeof(word) > cached_bytes,
                      &ahead};
    for (int k = 0; k < most_in_block; ++k) {
      with.inputs[k] =
          reinterpret_cast<const word*>(k < with.lanes ? inputs[first + k] : zero_rows.data());
    }
    const bool only_sums = std::ranges::max(in.greatest) == 0;
    dispatch<code::vetted>(
        set_, [&passed, &with, &rows, runs, only_sums, set = set_]() SHEAF_ALWAYS_INLINE {
          const block_update local = with;
          if (runs) {
            passed |= add_runs(local);
          } else if (!only_sums) {
            passed |= add_rows<true>(local, set);
          } else if (rows.groups <= few_groups) {
            passed |= rows.groups <= 2 ? add_to_few<2>(local) : add_to_few<few_groups>(local);
          } else {
            passed |= add_rows<false>(local, set);
          }
        });
    if (lopsided) passed |= gather_stand_ins(with, rows.groups, commonest);
  }
  return passed >> 63 != 0;
}

void lane_table::get(int lane, group_ids ids, std::int64_t* to) const {
  const std::int64_t* const from = &at(lane, 0);
  const std::size_t width = blocks_[lane / most_in_block].width;
#pragma GCC unroll 4
  for (const group_id id : ids) *to++ = from[id * width];
}

}  // namespace sheaf::detail
