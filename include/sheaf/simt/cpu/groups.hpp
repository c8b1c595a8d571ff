// Runs groups on the CPU as plain loops. Only when an item waits for others do the group's later
// items start, on fibers.
#pragma once

#include <sheaf/simt/nd_item.hpp>

namespace sheaf::detail {

class crew;

class cpu_groups final : public host_kernel {
 public:
  // Types of their own, which no body's data can alias. The compiler then moves the two members
  // below out of a loop that never waits, and vectorises it.
  enum class item_rank : int {};
  enum class stage : int { alone, on_fibers };  // NOLINT(performance-enum-size): bytes alias all.

  /// `run_item` runs the item of one thread.
  cpu_groups(isa set, const launch_shape& shape, callback<const thread&> run_item);
  cpu_groups(const cpu_groups&) = delete;
  cpu_groups& operator=(const cpu_groups&) = delete;
  ~cpu_groups();

  SHEAF_ALWAYS_INLINE thread thread_at(std::int64_t block, int rank) {
    return {this, rank, shape_.threads, block, scratch_.data(), nullptr};
  }

  /// After the item that started the fibers, runs them to their end.
  void finish_group();

  std::uint64_t meet(const meeting& asked) override;
  grid_position position() override;
  void interleave() override {}

  const cpu alone;
  std::int64_t group = 0;
  item_rank running{};
  stage reached = stage::alone;

 private:
  launch_shape shape_;
  callback<const thread&> run_item_;
  scratch<std::byte> scratch_;
  crew* crew_ = nullptr;
};

/// Returns false if an item has started the fibers.
template <bool Independent, int Dimensions, class Visit>
SHEAF_ALWAYS_INLINE inline bool run_row(cpu_groups& host, const item_ids<Dimensions>& start,
                                        int width, const Visit& visit) {
  host.reached = cpu_groups::stage::alone;
  const auto run = [&](int x) SHEAF_ALWAYS_INLINE {
    host.running = cpu_groups::item_rank{start.local_linear_id() + x};
    visit(nd_item<Dimensions>(moved_along(start, x)));
    return host.reached == cpu_groups::stage::alone;
  };
  if constexpr (Independent) {
    SHEAF_INDEPENDENT
    for (int x = 0; x < width; ++x) {
      if (!run(x)) return false;
    }
  } else {
    for (int x = 0; x < width; ++x) {
      if (!run(x)) return false;
    }
  }
  return true;
}

/// Calls `visit(item)` for each item of the groups from `first` to `last`, or else, on a fiber,
/// `visit_on_fiber(item)`. If those differ, calls of `visit` may share what they write.
template <code Code, int Dimensions, class Visit, class VisitOnFiber>
void run_groups(isa set, const nd_range<Dimensions>& space, std::int64_t first, std::int64_t last,
                const Visit& visit, const VisitOnFiber& visit_on_fiber) {
  using item = nd_item<Dimensions>;
  const auto run_item = [&](const thread& t) { visit_on_fiber(item({t, space})); };
  cpu_groups groups(set, shape_of("", space), run_item);

  dispatch<Code>(set, [&]() SHEAF_ALWAYS_INLINE {
    // Copies can stay in registers.
    const nd_range<Dimensions> local_space = space;
    const Visit local_visit = visit;
    cpu_groups& host = groups;
    const auto width = static_cast<int>(local_space.local_range(Dimensions - 1));
    const thread any = host.thread_at(0, 0);

    for (std::int64_t group = first; group < last; ++group) {
      host.group = group;
      for (int row = 0; row < any.size; row += width) {
        const item_ids<Dimensions> start({any.host, row, any.size, group, any.scratch, nullptr},
                                         local_space);
        if (!run_row<std::same_as<Visit, VisitOnFiber>>(host, start, width, local_visit)) {
          host.finish_group();
          break;
        }
      }
    }
  });
}

}  // namespace sheaf::detail
