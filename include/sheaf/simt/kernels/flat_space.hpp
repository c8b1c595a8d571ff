// Takes a GPU thread from an item's position straight to its indices.
#pragma once

#include <sheaf/index/md_range.hpp>
#include <sheaf/index/window.hpp>
#include <sheaf/reduce/body.hpp>
#include <sheaf/reduce/tree.hpp>

#include <array>

namespace sheaf::detail {

/// Divides numbers below 2^63 with one multiplication (Granlund and Montgomery), because a GPU
/// takes about a hundred instructions to divide.
class divider {
 public:
  divider() = default;
  explicit divider(std::int64_t by)
      : shift_(binary_digits(by - 1)),
        factor_(static_cast<std::uint64_t>((__uint128_t{1} << (63 + shift_)) /
                                           static_cast<std::uint64_t>(by)) +
                1) {}

  SHEAF_INLINE std::int64_t operator()(std::int64_t n) const {
    const __uint128_t product = __uint128_t{factor_} * (2 * static_cast<std::uint64_t>(n));
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(product >> 64) >> shift_);
  }

 private:
  int shift_ = 0;
  std::uint64_t factor_ = 0;
};

template <class Space>
class flat_space {
 public:
  SHEAF_INLINE explicit flat_space(const Space& space) : space_(space) {
    if constexpr (Space::rank > 1 && !compiling_for_gpu) {
      for (int d = 1; d < Space::rank; ++d) {
        dividers_.data()[d] = divider(greater<std::int64_t>(1, space.axis(d).size()));
      }
    }
  }

  SHEAF_INLINE std::int64_t size() const { return space_.size(); }

  template <class Body, class... Rest>
  SHEAF_INLINE void call(const Body& body, std::int64_t position, Rest&... rest) const {
    at<Body>(position, [&](auto... index) {
      static_cast<void>(call_body(body, decltype(index){index}..., rest...));
    });
  }

  template <class R, class Body>
  SHEAF_INLINE value_t<R> value(const R& r, const Body& body, std::int64_t position) const {
    using adapter = reduction_body<R, Body, body_indices<Body, Space>>;
    return at<Body>(position, [&](auto... index) {
      return detail::lift(r, adapter::item(r, body, label(position), index...), label(position));
    });
  }

  template <class R, class Body>
  SHEAF_INLINE void accumulate(const R& r, const Body& body, value_t<R>& total,
                               std::int64_t position) const {
    using adapter = reduction_body<R, Body, body_indices<Body, Space>>;
    at<Body>(position, [&](auto... index) {
      adapter::accumulate(r, body, total, label(position), index...);
    });
  }

  /// What argmin reports.
  SHEAF_INLINE std::int64_t label(std::int64_t position) const {
    if constexpr (Space::rank > 1) return first_position(space_) + position;
    return static_cast<std::int64_t>(space_.axis(0)[items_skipped(space_) + position]);
  }

 private:
  template <class Body, class F>
  SHEAF_INLINE auto at(std::int64_t position, const F& f) const {
    return at(items_skipped(space_) + position, f, body_indices<Body, Space>{},
              std::make_integer_sequence<int, Space::rank>{});
  }

  template <class F, class... Index, int... D>
  SHEAF_INLINE auto at(std::int64_t position, const F& f, index_list<Index...>,
                       std::integer_sequence<int, D...>) const {
    std::array<std::int64_t, Space::rank> digits{};
    for (int d = Space::rank - 1; d > 0; --d) {
      const std::int64_t above = dividers_.data()[d](position);
      digits.data()[d] = position - (above * space_.axis(d).size());
      position = above;
    }
    digits[0] = position;
    return f(static_cast<Index>(space_.axis(D)[digits[D]])...);
  }

  Space space_;
  std::array<divider, Space::rank> dividers_{};
};

}  // namespace sheaf::detail
