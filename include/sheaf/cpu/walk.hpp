// Cuts a stretch of an index space into lines: plain counted loops, which compilers vectorise.
#pragma once

#include <sheaf/index/body_index.hpp>
#include <sheaf/index/md_range.hpp>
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
  using counter = std::common_type_t<std::tuple_element_t<last, std::tuple<Index...>>, int>;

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
    return f((D == last ? static_cast<Index>(moved) : static_cast<Index>(outer[D]))...);
  }

  std::array<std::int64_t, last + 1> outer;
  counter inner;
  std::int64_t step;
  labels label;
};

/// Calls `visit(line, count)` for the items from position `begin` to `end`, in order.
template <class Space, class... Index, class Visit>
SHEAF_INLINE void walk(const Space& space, index_list<Index...>, std::int64_t begin,
                       std::int64_t end, const Visit& visit) {
  constexpr int last = Space::rank - 1;
  using counter = typename line<true, Index...>::counter;
  const auto columns = space.axis(last);

  std::array<std::int64_t, Space::rank> position{};
  std::array<std::int64_t, Space::rank> outer{};
  std::int64_t rest = begin;
  for (int d = last; d > 0; --d) {
    position[static_cast<std::size_t>(d)] = rest % space.axis(d).size();
    rest /= space.axis(d).size();
  }
  position[0] = rest;

  std::int64_t column = position[last];
  while (begin < end) {
    for (std::size_t d = 0; d + 1 < Space::rank; ++d) {
      outer[d] = static_cast<std::int64_t>(space.axis(static_cast<int>(d))[position[d]]);
    }
    const auto count =
        static_cast<int>(lesser(lesser(end - begin, columns.size() - column), longest_line));
    const auto inner = static_cast<counter>(columns[column]);
    const labels label = last == 0
                             ? labels{static_cast<std::int64_t>(columns[column]), columns.step()}
                             : labels{begin, 1};
    if (columns.step() == 1) {
      visit(line<true, Index...>{outer, inner, 1, label}, count);
    } else {
      visit(line<false, Index...>{outer, inner, columns.step(), label}, count);
    }
    begin += count;
    column += count;
    if constexpr (last > 0) {
      if (column < columns.size()) continue;
      column = 0;
      for (int d = last - 1; d >= 0; --d) {
        std::int64_t& digit = position[static_cast<std::size_t>(d)];
        if (++digit < space.axis(d).size()) break;
        digit = 0;
      }
    }
  }
}

/// A kernel's own copy of a small body, whose captures then can't alias what the loop writes.
template <class Body>
using local_body = std::conditional_t<plain<Body> && sizeof(Body) <= 256, const Body, const Body&>;

}  // namespace sheaf::detail
