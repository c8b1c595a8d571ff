// A rank's slice on `cpu`.
#pragma once

#include <sheaf/cpu/backend.hpp>
#include <sheaf/mpi/slice.hpp>

#include <algorithm>

namespace sheaf::detail::across {

template <>
struct slice_backend<cpu> {
  static constexpr std::int64_t least_subtree = 1;

  static isa instructions(const cpu& on) { return on.instructions(); }

  template <class R, class Space, class Body>
  static void values(const cpu& on, const R& r, const slice<Space, Body>& items, value_t<R>* out) {
    share_out(on, items.size(), [&](std::int64_t begin, std::int64_t end) {
      evaluate(on.instructions(), items.space, r, items.body, begin, end, out + begin);
    });
  }

  template <class R, class Space, class Body>
  static value_t<R> total(const cpu& on, const R& r, const slice<Space, Body>& items) {
    return run_reduction(on, items.space, r, items.body);
  }

  template <class R, class Space, class Body, class Border>
  static void subtrees(const cpu& on, const R& r, const slice<Space, Body>& items, Border& border) {
    using reduction = cpu_reduction<window<Space>, R, Body>;
    const reduction work(on, items.space, r, items.body);
    // Enough blocks to balance the threads, each long beside the cost of starting a fold.
    const std::int64_t wanted = on.threads() == 1 ? 1 : 32 * on.threads();
    const std::int64_t most = floor_pow2(greater<std::int64_t>(1024, items.size() / wanted));
    const std::int64_t capacity = (items.size() / most) + (2 * binary_digits(most));
    const scratch<std::int64_t> starts(capacity + 1);
    const scratch<typename reduction::partial> partials(capacity);
    std::int64_t blocks = 0;
    for_each_subtree(items.begin(), items.end(), most, [&](std::int64_t from, std::int64_t) {
      starts[blocks++] = from - items.begin();
    });
    starts[blocks] = items.size();

    // The schedule counts items, whose cost it can remember. A block goes with its first item.
    share_out(on, items.size(), [&](std::int64_t begin, std::int64_t end) {
      std::int64_t k = std::lower_bound(starts.data(), &starts[blocks], begin) - starts.data();
      for (; starts[k] < end; ++k) work.fold_block(starts[k], starts[k + 1], partials[k]);
    });
    for (std::int64_t k = 0; k < blocks; ++k) {
      border.take_partial(starts[k + 1] - starts[k], partials[k]);
    }
  }

  template <class R, class Space, class Body>
  static void runs(const cpu& on, const R& r, const slice<Space, Body>& items, std::int64_t length,
                   value_t<R>* totals) {
    const fold_context context{on.instructions(), items.size()};
    share_out(on, ceil_div(items.size(), length), [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t k = begin; k < end; ++k) {
        serial_fold<R> run(r, context, std::move(totals[k]));
        visit_items(context.set, items.space, r, items.body, k * length,
                    lesser((k + 1) * length, items.size()),
                    [&run](const auto& line, int count)
                        SHEAF_ALWAYS_INLINE { feed(run, line, count, reading::cached); });
        run.save(totals[k]);
      }
    });
  }

  template <class R>
  class kept {
   public:
    template <class Space, class Body>
    kept(const cpu& on, const R& r, const slice<Space, Body>& items)
        : values_(value_scratch(r, items.size())) {
      values(on, r, items, values_.data());
    }
    const value_t<R>* data() const { return values_.data(); }

   private:
    value_scratch_t<R> values_;
  };

  template <scan_kind Kind, class R, class Space, class Body, class Out>
  static void scan(const cpu& on, const R& r, const slice<Space, Body>& items, Out* out,
                   const value_t<R>* start) {
    run_scan<Kind>(on, items.space, r, items.body, out, start);
  }

  template <class T>
  static void send(const cpu& /*on*/, const T* from, T* to, std::size_t count) {
    std::copy_n(from, count, to);
  }
};

}  // namespace sheaf::detail::across
