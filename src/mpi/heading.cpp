#include "heading.hpp"

#include <fmt/format.h>

namespace sheaf::detail::across {

std::string conflict_between(const heading& left, const heading& right, const call_terms& call) {
  const int a = left.last_rank;
  const int b = right.first_rank;
  if (left.value_bytes != right.value_bytes) {
    return fmt::format("ranks {} and {} disagree on the reducer's size: {} and {} bytes", a, b,
                       left.value_bytes, right.value_bytes);
  }
  if (left.signature != right.signature) {
    return fmt::format("ranks {} and {} disagree on {}", a, b, call.subject);
  }
  if (left.count == 0 || right.count == 0) return {};
  if (left.count > INT64_MAX - right.count) return "the ranks have more than 2^63 - 1 items";
  if (left.shape != right.shape) {
    return fmt::format(
        "the slices of ranks {} and {} are not of one range: they must have the same step, and "
        "differ only along the first axis",
        a, b);
  }
  if (left.next == right.first) return {};
  const bool gap = (left.next < right.first) == (left.order == arrangement::rising);
  return fmt::format(
      "the slices of ranks {} and {} {}: one ends before index {}, and the next begins at {}", a, b,
      gap ? "leave a gap" : "overlap or are out of order", left.next, right.first);
}

heading joined_heading(const heading& left, const heading& right) {
  heading both = left.count > 0 ? left : right;
  both.eager = left.eager && right.eager;
  if (left.count == 0 || right.count == 0) return both;
  both.count += right.count;
  both.next = right.next;
  both.last_rank = right.last_rank;
  const bool adjacent =
      left.order == arrangement::any || right.position - left.position == left.count;
  if (right.holds == contents::nothing || !adjacent) both.holds = contents::nothing;
  if (both.holds == contents::payload) {
    both.holds = right.holds;
    both.refused = right.refused;
  }
  return both;
}

}  // namespace sheaf::detail::across
