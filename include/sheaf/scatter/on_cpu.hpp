// A scatter on the CPU. Each thread has a table of its own, unless clearing and merging those would
// cost more than the items do. Then all share one, through atomics.
#pragma once

#include <sheaf/cpu/backend.hpp>
#include <sheaf/scatter/host_tables.hpp>

namespace sheaf::detail {

template <class Space, class R, class Body>
class cpu_scatter {
  using table = host_table<R>;

 public:
  cpu_scatter(const cpu& on, const Space& space, std::int64_t bins, const R& r, const Body& body)
      : on_(on),
        space_(space),
        reducer_(r),
        body_(body),
        bins_(bins),
        shared_(on.threads() > 1 && bins > 4096 &&
                bins / bins_per_item(bins) > space.size() / on.threads()),
        count_(shared_ ? 1 : on.threads()),
        cells_each_(table::cells_for(bins) + (2 * cache_line / sizeof(typename table::cell)) + 1),
        room_(count_ * cells_each_),
        tables_(static_cast<std::size_t>(count_),
                [this](std::size_t k) {
                  return table(bins_, shared_, &room_[k * cells_each_], near_position_);
                }),
        records_(static_cast<std::size_t>(count_), [](std::size_t) { return lease::record{}; }) {}

  template <class Destination>
  void run(const Destination& to) {
    if (shared_ || space_.empty()) {
      records_[0].used = true;
      share_out(on_, bins_, [this](std::int64_t first, std::int64_t last) {
        tables_[0].clear(reducer_, first, last);
      });
    }
    share_out(on_, space_.size(), [this](std::int64_t begin, std::int64_t end) {
      if (shared_) return fill(tables_[0].view(), begin, end);
      const lease own(records_.data(), count_);
      if (own.first_use()) tables_[own.index()].clear(reducer_, 0, bins_);
      fill(tables_[own.index()].view(), begin, end);
    });

    const scratch<table_for<R>, 512> views(count_);
    int used = 0;
    for (int k = 0; k < count_; ++k) {
      if (records_[k].used) views[used++] = tables_[k].view();
    }
    if constexpr (scatters_exactly<R>) {
      round_bins(on_, views.data(), used, near_position_, to.slots, Destination::joins);
    } else {
      const bin_writer<R> writer(reducer_, views.data(), used);
      share_out(on_, bins_, [&](std::int64_t first, std::int64_t last) {
        for (std::int64_t bin = first; bin < last; ++bin) writer.write(bin, to);
      });
    }
  }

 private:
  /// How many bins can be cleared and merged for the cost of one item's atomics. Tables too large
  /// for the cache are dearer.
  static int bins_per_item(std::int64_t bins) { return bins <= (1 << 20) ? 8 : 2; }

  void fill(const table_for<R>& into, std::int64_t begin, std::int64_t end) const {
    dispatch_walk<code::user_scalars, direction::free>(
        on_.instructions(), space_, [&](auto unit) SHEAF_ALWAYS_INLINE {
          copy_if_cheap<Body> body = body_;
          const table_for<R> local = into;
          near_shortcut shortcut;
          if constexpr (scatters_exactly<R>) shortcut = near_shortcut(into);
          walk(unit, space_, body_indices<Body, Space>{}, begin, end,
               [&](auto along, int count) SHEAF_ALWAYS_INLINE {
                 for (int j = 0; j < count; ++j) {
                   scatter<R> to(reducer_, local, along.label[j], &shortcut);
                   along.at(j, [&](auto... index)
                                   SHEAF_ALWAYS_INLINE { call_body(body, index..., to); });
                 }
               });
        });
  }

  const cpu& on_;
  const Space& space_;
  const R& reducer_;
  const Body& body_;
  std::int64_t bins_;
  bool shared_;
  int count_;
  int near_position_ = 0;
  /// With a gap, so that no two tables share a cache line.
  std::int64_t cells_each_;
  scratch<typename table::cell> room_;
  scratch_array<table> tables_;
  scratch_array<lease::record> records_;
};

template <class Space, class R, class Body, class Destination>
[[gnu::noinline]] void run_scatter(const cpu& on, const Space& space, const Destination& to,
                                   const R& r, const Body& body) {
  if constexpr (!compiling_for_gpu) {
    const default_float_mode mode;
    cpu_scatter<Space, R, Body>(on, space, static_cast<std::int64_t>(to.count), r, body).run(to);
  }
}

}  // namespace sheaf::detail
