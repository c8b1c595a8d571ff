// The lanes of a reducer as a whole, where the parts of a `fuse` may each have their own.
#pragma once

#include <sheaf/reduce/reducers/fuse.hpp>

namespace sheaf::detail {

/// Whether each part is reduced apart from the others.
template <class R>
concept has_parts = fused<R> && !large<R>;

/// The lanes that `with_lanes` imposes on the parts, here or further out, or 0.
template <class R, int Imposed = 0>
inline constexpr int lanes_for_parts =
    Imposed == 0 && requires { R::chosen_lanes; } ? lanes_of<R> : Imposed;

/// Whether each part keeps its own order.
template <class R>
concept has_own_parts = has_parts<R> && lanes_for_parts<R> == 0;

/// The fewest and the most lanes among the parts whose order matters.
struct lane_span {
  int fewest = std::numeric_limits<int>::max();
  int most = 1;
};

template <class R>
constexpr lane_span lanes_within() {
  if constexpr (order_independent<R>) {
    return {};
  } else if constexpr (has_own_parts<R>) {
    return []<class... Parts>(const std::tuple<Parts...>*) {
      lane_span all;
      for (const lane_span part : {lanes_within<Parts>()...}) {
        all = {lesser(all.fewest, part.fewest), greater(all.most, part.most)};
      }
      return all;
    }(static_cast<const typename R::part_types*>(nullptr));
  } else {
    return {lanes_of<R>, lanes_of<R>};
  }
}

template <class R>
inline constexpr bool mixed_lanes = lanes_within<R>().fewest < lanes_within<R>().most;

/// The lanes that give every part its bits, or, if they are mixed, the most.
template <class R>
inline constexpr int common_lanes = lanes_within<R>().most;

}  // namespace sheaf::detail
