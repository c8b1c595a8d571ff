// Cuts a stretch of an index space into lines: plain counted loops, which compilers vectorise.
#pragma once

#include <sheaf/cpu/dispatch.hpp>
#include <sheaf/index/body_index.hpp>
#include <sheaf/index/md_range.hpp>
#include <sheaf/index/window.hpp>
#include <sheaf/reduce/reducer.hpp>
#include <sheaf/reduce/tree.hpp>

#include <array>
#include <cstdint>

namespace sheaf::detail {

/// Lines are counted in `int`, which no index type has to truncate.
inline constexpr std::int64_t longest_line = std::int64_t{1} << 30;

/// The indices that argmin reports along a line.
struct labels {
  SHEAF_INLINE std::int64_t operator[](int j) const { return index_at(first, step, j); }
  SHEAF_INLINE labels after(int count) const { return {(*this)[count], step}; }

  std::int64_t first;
  std::int64_t step;
};

/// Consecutive items that differ only in their last index, which moves by 1 if `Unit`.
template <bool Unit, class... Index>
struct line {
  static constexpr bool unit = Unit;
  static constexpr std::size_t last = sizeof...(Index) - 1;
  using last_index = std::tuple_element_t<last, std::tuple<Index...>>;
  // A 32-bit unsigned counter might wrap, for all that g++ knows, which stops it vectorising.
  static constexpr bool widened = std::same_as<last_index, unsigned>;
  using counter = std::conditional_t<widened, std::uint64_t, std::common_type_t<last_index, int>>;

  /// Calls `f` with the indices of item j.
  template <class F>
  SHEAF_INLINE decltype(auto) at(int j, const F& f) const {
    return at(j, f, std::index_sequence_for<Index...>{});
  }

  SHEAF_INLINE line after(int count) const {
    return {outer, index_at(inner, Unit ? 1 : step, count), step, label.after(count)};
  }

  template <class F, std::size_t... D>
  SHEAF_INLINE decltype(auto) at(int j, const F& f, std::index_sequence<D...>) const {
    const counter moved = Unit ? inner + static_cast<counter>(j) : index_at(inner, step, j);
    if (widened && static_cast<std::uint64_t>(moved) > UINT32_MAX) __builtin_unreachable();
    return f((D == last ? static_cast<Index>(moved) : static_cast<Index>(outer[D]))...);
  }

  std::array<std::int64_t, last + 1> outer;
  counter inner;
  std::int64_t step;
  labels label;
};

/// Equal lines, each one step on along the last axis but one, and planes of those.
struct box_of_lines {
  int count;
  std::int64_t rows = 1;
  std::int64_t planes = 1;
};

template <class Space, class Line, class Visit>
SHEAF_INLINE void visit_lines(const Space& space, Line along, box_of_lines box,
                              const Visit& visit) {
  if constexpr (Line::last == 0) {
    visit(along, box.count);
  } else {
    constexpr int row_axis = Line::last - 1;
    constexpr int plane_axis = greater(row_axis - 1, 0);
    const std::int64_t row_step = space.axis(row_axis).step();
    const std::int64_t plane_step = space.axis(plane_axis).step();
    const std::int64_t first_row = along.outer[row_axis];
    for (std::int64_t plane = 0; plane < (row_axis > 0 ? box.planes : 1); ++plane) {
      for (std::int64_t row = 0; row < box.rows; ++row) {
        visit(along, box.count);
        along.outer[row_axis] = index_at(along.outer[row_axis], row_step, 1);
        along.label.first = index_at(along.label.first, box.count, 1);
      }
      along.outer[row_axis] = first_row;
      along.outer[plane_axis] = index_at(along.outer[plane_axis], plane_step, 1);
    }
  }
}

/// Moves what exceeds an axis to the one before it.
template <class Space>
SHEAF_INLINE void carry_positions(const Space& space, std::int64_t* position) {
  for (int d = Space::rank - 1; d > 0; --d) {
    const std::int64_t extent = space.axis(d).size();
    if (position[d] < extent) break;
    position[d - 1] += position[d] == extent ? 1 : position[d] / extent;
    position[d] = position[d] == extent ? 0 : position[d] % extent;
  }
}

/// Calls `visit(line, count)` for the items from position `begin` to `end`, in order, except that
/// `Unit` turns round each line that counts down.
template <bool Unit, class Space, class... Index, class Visit>
SHEAF_INLINE void walk(std::bool_constant<Unit>, const Space& space, index_list<Index...>,
                       std::int64_t begin, std::int64_t end, const Visit& visit) {
  constexpr int last = Space::rank - 1;
  constexpr int row_axis = greater(last - 1, 0);
  constexpr int plane_axis = greater(last - 2, 0);
  using counter = typename line<true, Index...>::counter;
  const auto columns = space.axis(last);

  std::array<std::int64_t, Space::rank> digits{};
  std::int64_t* position = digits.data();
  position[last] = items_skipped(space) + begin;
  // How many stretches of `items` remain along axis d, and before `end`.
  const auto whole = [&](int d, std::int64_t items) SHEAF_ALWAYS_INLINE {
    const std::int64_t remaining = space.axis(d).size() - position[d];
    return remaining * items > end - begin ? (end - begin) / items : remaining;
  };
  while (begin < end) {
    carry_positions(space, position);
    std::array<std::int64_t, Space::rank> outer{};
    for (int d = 0; d < last; ++d)
      outer.data()[d] = static_cast<std::int64_t>(space.axis(d)[position[d]]);
    auto inner = static_cast<counter>(columns[position[last]]);
    labels label = last == 0 ? labels{static_cast<std::int64_t>(inner), columns.step()}
                             : labels{first_position(space) + begin, 1};

    // Whole rows and whole planes share their set-up, which matters where rows are short.
    box_of_lines box{static_cast<int>(
        lesser(lesser(end - begin, columns.size() - position[last]), longest_line))};
    if (last > 0 && box.count == columns.size()) {
      box.rows = whole(row_axis, box.count);
      if (last > 1 && box.rows == space.axis(row_axis).size()) {
        box.planes = whole(plane_axis, box.rows * box.count);
      }
    }
    if (Unit && columns.step() < 0) {
      inner = index_at(inner, -1, box.count - 1);
      label = {label[box.count - 1], -label.step};
    }
    visit_lines(space, line<Unit, Index...>{outer, inner, Unit ? 1 : columns.step(), label}, box,
                visit);
    begin += box.planes * box.rows * box.count;
    position[plane_axis] += box.planes - 1;
    position[row_axis] += box.rows - 1;
    position[last] += box.count;
  }
}

/// Whether items may come in any order, so that a line which counts down can be turned round.
enum class direction : bool { kept, free };

/// Runs `kernel(unit)`, which walks `space`, with the kind of line that suits it.
template <code Code, direction Way, class Space, class Kernel>
void dispatch_walk(isa set, const Space& space, const Kernel& kernel) {
  const auto& columns = space.axis(Space::rank - 1);
  const bool adjacent = columns.step() == 1 || (Way == direction::free && columns.step() == -1);
  // Rows that are shorter than a vector would only pay for its set-up.
  if (adjacent && (Space::rank == 1 || columns.size() >= 4)) {
    dispatch<Code>(set, [&]() SHEAF_ALWAYS_INLINE { kernel(std::true_type{}); });
  } else {
    dispatch<Code, false>(set, [&]() SHEAF_ALWAYS_INLINE { kernel(std::false_type{}); });
  }
}

}  // namespace sheaf::detail
