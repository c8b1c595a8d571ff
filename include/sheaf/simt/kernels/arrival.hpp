// How blocks reduce in one launch without waiting for each other: each counts its part in, and
// whichever completes a node of the tree goes on to join it.
#pragma once

#include <sheaf/reduce/tree.hpp>
#include <sheaf/simt/atomic.hpp>

namespace sheaf::detail {

/// Whether these parts were the last. The counter is then zero again, for the next launch.
SHEAF_INLINE bool count_in(std::uint64_t& counter, std::int64_t parts, std::int64_t expected) {
  if (parts == expected) return true;
  const auto before = ordered_atomic(counter).fetch_add(static_cast<std::uint64_t>(parts));
  const bool last = static_cast<std::int64_t>(before) + parts == expected;
  if (last) atomic(counter).store(0);
  return last;
}

/// For a block that has written child `child` of `children`, of which `fan` make a node. Whether
/// that completes its node, whose children it may then read. Each node has a counter.
SHEAF_INLINE bool completes_node(const thread& t, std::uint64_t* counters, std::int64_t child,
                                 std::int64_t children, std::int64_t fan) {
  const std::int64_t node = child / fan;
  t.barrier();
  return t.barrier_any(t.rank == 0 &&
                       count_in(counters[node], 1, lesser(fan, children - (node * fan))));
}

/// The nodes on all levels above `children` children.
inline std::int64_t nodes_above(std::int64_t children, std::int64_t fan) {
  std::int64_t nodes = 0;
  while (children > 1) nodes += children = ceil_div(children, fan);
  return nodes;
}

/// A thread's child, within consecutive ones that its block has written.
struct written_child {
  std::int64_t index = 0;
  /// This one and those that follow it: 0 if the thread wrote none.
  std::int64_t onwards = 0;
  bool first = false;
};

/// The same for a block that has written any children. `fan` is a power of two. The whole block
/// calls `complete(node)` for each node that it completes.
template <class Complete>
SHEAF_INLINE void for_completed_nodes(const thread& t, std::uint64_t* counters, written_child child,
                                      std::int64_t children, std::int64_t fan,
                                      const Complete& complete) {
  const std::int64_t node = child.index >> (binary_digits(fan) - 1);
  const std::int64_t within = child.index & (fan - 1);
  t.barrier();
  bool completed = child.onwards > 0 && (child.first || within == 0) &&
                   count_in(counters[node], lesser(child.onwards, fan - within),
                            lesser(fan, children - (node * fan)));

  auto& elected = *reinterpret_cast<std::int64_t*>(t.exchange);
  while (t.barrier_any(completed)) {
    if (completed) atomic(elected).store(node);
    t.barrier();
    const std::int64_t chosen = elected;
    t.barrier();
    completed = completed && chosen != node;
    complete(chosen);
  }
}

}  // namespace sheaf::detail
