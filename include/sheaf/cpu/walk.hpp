// Cuts a stretch of an index space into lines: plain counted loops, which compilers vectorise.
#pragma once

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

/// Calls `visit` for `rows` lines of `count` items, each one step on along the last axis but one.
template <class Line, class Visit>
SHEAF_INLINE void visit_rows(Line along, int count, std::int64_t rows, std::int64_t row_step,
                             const Visit& visit) {
  if constexpr (Line::last == 0) {
    visit(along, count);
  } else {
    for (std::int64_t row = 0; row < rows; ++row) {
      visit(along, count);
      along.outer[Line::last - 1] = index_at(along.outer[Line::last - 1], row_step, 1);
      along.label.first += count;
    }
  }
}

/// Calls `visit(line, count)` for the items from position `begin` to `end`, in order.
template <class Space, class... Index, class Visit>
SHEAF_INLINE void walk(const Space& space, index_list<Index...>, std::int64_t begin,
                       std::int64_t end, const Visit& visit) {
  constexpr int last = Space::rank - 1;
  constexpr int above = greater(last - 1, 0);
  using counter = typename line<true, Index...>::counter;
  const auto columns = space.axis(last);

  std::array<std::int64_t, Space::rank> digits{};
  std::int64_t* position = digits.data();
  position[last] = items_skipped(space) + begin;
  while (begin < end) {
    for (int d = last; d > 0; --d) {
      const std::int64_t extent = space.axis(d).size();
      if (position[d] < extent) break;
      position[d - 1] += position[d] == extent ? 1 : position[d] / extent;
      position[d] = position[d] == extent ? 0 : position[d] % extent;
    }
    std::array<std::int64_t, Space::rank> outer{};
    for (int d = 0; d < last; ++d)
      outer.data()[d] = static_cast<std::int64_t>(space.axis(d)[position[d]]);
    const auto inner = static_cast<counter>(columns[position[last]]);
    const labels label = last == 0 ? labels{static_cast<std::int64_t>(inner), columns.step()}
                                   : labels{first_position(space) + begin, 1};
    const auto count = static_cast<int>(
        lesser(lesser(end - begin, columns.size() - position[last]), longest_line));

    // Whole rows of one plane share their set-up, which matters where rows are short.
    std::int64_t rows = 1;
    if (last > 0 && count == columns.size()) {
      rows = space.axis(above).size() - position[above];
      if (rows * count > end - begin) rows = (end - begin) / count;
    }
    const std::int64_t row_step = space.axis(above).step();
    if (columns.step() == 1) {
      visit_rows(line<true, Index...>{outer, inner, 1, label}, count, rows, row_step, visit);
    } else {
      visit_rows(line<false, Index...>{outer, inner, columns.step(), label}, count, rows, row_step,
                 visit);
    }
    begin += rows * count;
    position[above] += rows - 1;
    position[last] += count;
  }
}

}  // namespace sheaf::detail
