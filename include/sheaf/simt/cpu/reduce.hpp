// Reductions over an nd_range on the CPU. Groups leave their items' values in a buffer, in the
// order of their global ids, and the folds of a flat reduction read them there.
#pragma once

#include <sheaf/simt/cpu/groups.hpp>

namespace sheaf::detail {

/// Writes the values of the groups from `first` to `last` to `out`, which stands for item
/// `origin`. Where order is free, each group's items lie together.
template <int Dimensions, class R, class Body>
void evaluate_groups(isa set, const nd_range<Dimensions>& space, const R& r, const Body& body,
                     std::int64_t first, std::int64_t last, value_t<R>* out, std::int64_t origin) {
  struct visitor {
    SHEAF_ALWAYS_INLINE void operator()(const nd_item<Dimensions>& item) const {
      const std::int64_t place =
          order_independent<R> && Dimensions > 1
              ? (item.group_linear_id() * item.group_size()) + item.local_linear_id()
              : item.global_linear_id();
      out[place - origin] = value_of(r, body, item);
    }
    copy_if_cheap<R> r;
    copy_if_cheap<Body> body;
    value_t<R>* out;
    std::int64_t origin;
  };
  const visitor visit{r, body, out, origin};
  run_groups<body_code<R>>(set, space, first, last, visit, visit);
}

/// For small values. Threads take whole slabs, whose borders needn't be those of subtrees, so each
/// thread sends the caller the subtrees that cover its stretch, and the odd items at both ends.
template <int Dimensions, class R, class Body>
class streamed_reduction {
  using value = value_t<R>;
  using fold = fold_for<R>;
  using partial = typename fold::partial;
  /// Folds take no subtree that is shorter than a row.
  static constexpr std::int64_t row = common_lanes<R>;

 public:
  streamed_reduction(const cpu& on, const nd_range<Dimensions>& space, const R& r, const Body& body)
      : on_(on),
        space_(space),
        reducer_(r),
        body_(body),
        context_{on.instructions(), space.size()},
        slab_groups_(order_independent<R> ? 1 : groups_per_slab(space)),
        slab_items_(slab_groups_ * space.group_size()),
        slabs_(space.group_count() / slab_groups_) {}

  value run() const {
    fold whole(reducer_, context_);
    schedule plan(on_.threads(), history_of<streamed_reduction>, slabs_,
                  {.partial_bytes = 4 * sizeof(partial), .subtrees = !order_independent<R>});
    const auto alone = [&](std::int64_t begin, std::int64_t end) {
      stream(*this, begin, end).pour(whole, (end - begin) * slab_items_);
    };
    if (!plan.run_alone(alone)) share(plan, whole, alone);
    return whole.close();
  }

 private:
  /// The values of some slabs, which it evaluates as they are asked for.
  class stream {
   public:
    stream(const streamed_reduction& call, std::int64_t begin, std::int64_t end)
        : call_(call),
          next_(begin),
          end_(end),
          at_once_(ceil_div(buffer_bytes / 4 / sizeof(value), call.slab_items_)),
          buffer_(at_once_ * call.slab_items_) {}

    void pour(fold& into, std::int64_t count) {
      while (count > 0) {
        refill();
        const auto taken = static_cast<int>(lesser(lesser(count, held_ - used_), longest_line));
        feed(into, stored_items<value>{buffer_.data() + used_, labels{0, 1}}, taken);
        used_ += taken;
        count -= taken;
      }
    }

    const value& take() {
      refill();
      return buffer_[used_++];
    }

   private:
    void refill() {
      if (used_ < held_) return;
      const std::int64_t first = std::exchange(next_, lesser(next_ + at_once_, end_));
      evaluate_groups(call_.context_.set, call_.space_, call_.reducer_, call_.body_,
                      first * call_.slab_groups_, next_ * call_.slab_groups_, buffer_.data(),
                      first * call_.slab_items_);
      used_ = 0;
      held_ = (next_ - first) * call_.slab_items_;
    }

    const streamed_reduction& call_;
    std::int64_t next_;
    std::int64_t end_;
    std::int64_t at_once_;
    scratch<value> buffer_;
    std::int64_t used_ = 0;
    std::int64_t held_ = 0;
  };

  struct alignas(cache_line) stretch {
    std::int64_t begin;
    std::int64_t end;
  };

  /// Calls `subtree(items)` or `single()` for each piece of a stretch, in order.
  template <class Subtree, class Single>
  static void for_pieces(const stretch& items, const Subtree& subtree, const Single& single) {
    for (std::int64_t at = items.begin; at < items.end;) {
      const std::int64_t size = order_independent<R> ? items.end - at : subtree_at(at, items.end);
      size < row ? single() : subtree(size);
      at += size < row ? 1 : size;
    }
  }

  template <class Alone>
  [[gnu::noinline]] void share(schedule& plan, fold& whole, const Alone& alone) const {
    const std::int64_t most_subtrees = order_independent<R> ? 1 : 2 * binary_digits(space_.size());
    const scratch<stretch> stretches(plan.most_blocks());
    const scratch<partial> subtrees(plan.most_blocks() * most_subtrees);
    const scratch<value> singles(plan.most_blocks() * 2 * row);

    plan.run_blocks([&](std::int64_t block, std::int64_t begin, std::int64_t end) {
      if (block == 0) return alone(begin, end);
      stretches[block] = {begin * slab_items_, end * slab_items_};
      partial* subtree = &subtrees[block * most_subtrees];
      value* single = &singles[block * 2 * row];
      stream values(*this, begin, end);
      const auto fold_next = [&](std::int64_t count) {
        fold part(reducer_, context_);
        values.pour(part, count);
        part.save(*subtree++);
      };
      for_pieces(stretches[block], fold_next, [&] { *single++ = values.take(); });
    });

    for (std::int64_t block = 1; block < plan.blocks(); ++block) {
      partial* subtree = &subtrees[block * most_subtrees];
      const value* single = &singles[block * 2 * row];
      for_pieces(
          stretches[block], [&](std::int64_t count) { whole.append(*subtree++, count); },
          [&] { feed(whole, stored_items<value>{single++, labels{0, 1}}, 1); });
    }
  }

  const cpu& on_;
  const nd_range<Dimensions>& space_;
  const R& reducer_;
  const Body& body_;
  fold_context context_;
  std::int64_t slab_groups_;
  std::int64_t slab_items_;
  std::int64_t slabs_;
};

/// For a large accumulator whose order is free: all items of a thread combine into one.
template <int Dimensions, class R, class Body>
value_t<R> accumulate_groups(const cpu& on, const nd_range<Dimensions>& space, const R& r,
                             const Body& body) {
  using adapter = reduction_body<R, Body, index_list<nd_item<Dimensions>>>;
  const std::int64_t groups = space.group_count();
  const std::int64_t each = ceil_div(groups, lesser<std::int64_t>(groups, 16 * on.threads()));
  return run_reduction(on, range<>(0, groups, each), r, [&](std::int64_t first) {
    value_t<R> total = detail::identity(r);
    // Items that take turns must not share an accumulator, which one may hold across a barrier.
    std::optional<value_t<R>> on_fibers;
    run_groups<body_code<R>>(
        on.instructions(), space, first, lesser(first + each, groups),
        [&](const nd_item<Dimensions>& item) SHEAF_ALWAYS_INLINE {
          adapter::accumulate(r, body, total, item.global_linear_id(), item);
        },
        [&](const nd_item<Dimensions>& item) {
          value_t<R> own = value_of(r, body, item);
          if (on_fibers) detail::join(r, own, *std::move(on_fibers));
          on_fibers = std::move(own);
        });
    if (on_fibers) detail::join(r, total, *std::move(on_fibers));
    return total;
  });
}

template <int Dimensions, class R, class Body>
value_t<R> run_group_reduction(const cpu& on, const nd_range<Dimensions>& space, const R& r,
                               const Body& body) {
  if (space.empty()) return detail::identity(r);
  if constexpr (large<R> && order_independent<R>) {
    return accumulate_groups(on, space, r, body);
  } else {
    if constexpr (!large<R>) {
      const std::int64_t slab = order_independent<R> ? 1 : groups_per_slab(space);
      if (slab == 1 || space.group_count() / slab >= 2 * on.threads()) {
        return streamed_reduction<Dimensions, R, Body>(on, space, r, body).run();
      }
    }
    // The order cuts across groups, so all values must be there before any is joined.
    const auto values = value_scratch(r, space.size());
    share_out(on, space.group_count(), [&](std::int64_t first, std::int64_t last) {
      evaluate_groups(on.instructions(), space, r, body, first, last, values.data(), 0);
    });
    return run_reduction(on, range<>(space.size()), r, array_body<value_t<R>>{values.data()});
  }
}

}  // namespace sheaf::detail
