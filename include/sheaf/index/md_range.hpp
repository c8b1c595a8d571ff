#pragma once

#include <sheaf/index/range.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace sheaf {
namespace detail {

template <class T>
inline constexpr bool is_range = false;
template <class Index>
inline constexpr bool is_range<range<Index>> = true;

/// One bound in a braced list, where an int and a size_t may stand side by side.
struct coordinate {
  template <class T>
  constexpr coordinate(T from) : value(checked<std::int64_t>("sheaf::md_range: bound", from)) {}
  std::int64_t value;
};

}  // namespace detail

/// A box of 1 to 6 dimensions, whose items are numbered row-major: the last index moves fastest.
/// Throws std::invalid_argument for more than 2^63 - 1 items.
template <int Rank>
class md_range {
  static_assert(Rank >= 1 && Rank <= 6, "sheaf: an md_range has 1 to 6 dimensions.");

 public:
  using index_type = std::int64_t;
  static constexpr int rank = Rank;

  /// Each axis is an extent or a range: `md_range(rows, range(1, columns - 1))`.
  template <class... Axes>
    requires(sizeof...(Axes) == Rank &&
             ((detail::is_range<Axes> || std::is_arithmetic_v<Axes> || std::is_enum_v<Axes>) &&
              ...))
  constexpr explicit md_range(Axes... axes) : axes_{to_axis(axes)...}, size_(count()) {}

  // NOLINTBEGIN(modernize-avoid-c-arrays): only a C array deduces its length from a braced list.
  /// From corner to corner: `md_range({1, 1}, {rows - 1, columns - 1})`.
  template <std::size_t N>
  constexpr md_range(const detail::coordinate (&begin)[N], const detail::coordinate (&end)[N]) {
    static_assert(N == Rank, "sheaf: each corner of an md_range needs one bound per dimension.");
    for (std::size_t d = 0; d < N; ++d) axes_[d] = range<>(begin[d].value, end[d].value);
    size_ = count();
  }
  // NOLINTEND(modernize-avoid-c-arrays)

  SHEAF_FN constexpr const range<>& axis(int dimension) const {
    return axes_[static_cast<std::size_t>(dimension)];
  }
  SHEAF_FN constexpr std::int64_t size() const { return size_; }
  SHEAF_FN constexpr bool empty() const { return size_ == 0; }

 private:
  template <class Axis>
  static constexpr range<> to_axis(Axis axis) {
    if constexpr (detail::is_range<Axis>) {
      if (axis.empty()) return {};
      const auto last = detail::checked<std::int64_t>("sheaf::md_range: index", axis.back());
      const std::int64_t beyond = axis.step() > 0 ? 1 : -1;
      if (last == (beyond > 0 ? INT64_MAX : INT64_MIN)) {
        detail::refuse("sheaf::md_range: the bound after index ", last, " does not fit int64_t");
      }
      return {axis.front(), last + beyond, axis.step()};
    } else {
      return range<>(axis);
    }
  }

  constexpr std::int64_t count() const {
    for (const range<>& axis : axes_) {
      if (axis.empty()) return 0;
    }
    std::int64_t items = 1;
    for (const range<>& axis : axes_) {
      if (items > INT64_MAX / axis.size()) {
        detail::refuse("sheaf::md_range: the item count overflows int64_t at ", items, " x ",
                       axis.size());
      }
      items *= axis.size();
    }
    return items;
  }

  std::array<range<>, static_cast<std::size_t>(Rank)> axes_{};
  std::int64_t size_ = 0;
};

template <class... Axes>
md_range(Axes...) -> md_range<static_cast<int>(sizeof...(Axes))>;
// NOLINTBEGIN(modernize-avoid-c-arrays)
template <std::size_t N>
md_range(const detail::coordinate (&)[N], const detail::coordinate (&)[N])
    -> md_range<static_cast<int>(N)>;
// NOLINTEND(modernize-avoid-c-arrays)

namespace detail {

template <class T>
inline constexpr bool is_md_range = false;
template <int Rank>
inline constexpr bool is_md_range<md_range<Rank>> = true;

}  // namespace detail

}  // namespace sheaf
