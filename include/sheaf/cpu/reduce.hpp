#pragma once

#include <sheaf/cpu/feed.hpp>
#include <sheaf/cpu/fold/choose.hpp>
#include <sheaf/cpu/schedule.hpp>

namespace sheaf::detail {

// The commonest kernels over stored items are compiled once, in the library.
extern template void feed(fold_for<sum<float>>&, const stored_items<float>&, int, reading);
extern template void feed(fold_for<sum<double>>&, const stored_items<double>&, int, reading);

/// One reduction: the caller's fold takes items alone, and then the blocks of other threads.
template <class Space, class R, class Body>
class cpu_reduction {
  using fold = fold_for<R>;
  static constexpr bool in_runs = std::same_as<fold, run_fold<R>>;
  /// A shorter row doesn't fill a group of the fixed order.
  static constexpr int short_row = 128;

 public:
  using partial = typename fold::partial;

  cpu_reduction(const cpu& on, const Space& space, const R& r, const Body& body)
      : threads_(on.threads()),
        context_{on.instructions(), space.size()},
        space_(space),
        reducer_(r),
        body_(body) {}

  value_t<R> run() const {
    fold whole(reducer_, context_);
    std::int64_t units = context_.items;
    if constexpr (in_runs) units = whole.units();

    // So short an array takes about as long to reduce as the clock takes to say so.
    if (is_array_body<Body> && is_vetted<R> && !large<R> && units <= 4096) {
      advance(whole, 0, units);
      return whole.close();
    }
    schedule plan(threads_, history_of<cpu_reduction>, units,
                  {.partial_bytes = large<R> ? accumulator_bytes(reducer_) : sizeof(partial),
                   .subtrees = !order_independent<R>,
                   .first_on_caller = !plain<partial>});
    if (!plan.run_alone(
            [&](std::int64_t begin, std::int64_t end) { advance(whole, begin, end); })) {
      share(plan, whole);
    }
    return whole.close();
  }

  /// Folds the units from `begin` to `end`, on this thread.
  void fold_block(std::int64_t begin, std::int64_t end, partial& to) const {
    fold part(reducer_, context_);
    advance(part, begin, end);
    part.save(to);
  }

 private:
  struct alignas(cache_line) alignas(partial) padded {
    partial held;
  };

  [[gnu::noinline]] void advance(fold& into, std::int64_t begin, std::int64_t end) const {
    const auto visit = [this](std::int64_t first, std::int64_t last, const auto& take) {
      constexpr direction way = order_independent<R> ? direction::free : direction::kept;
      visit_items<way>(context_.set, space_, reducer_, body_, first, last, take);
    };
    if constexpr (in_runs) {
      constexpr bool paired = Space::rank == 1 && array_reducer<R> && !is_array_body<Body>;
      into.template consume_leaves<paired>(begin, end, visit);
    } else {
      if constexpr (Space::rank > 1 && !large<R>) {
        using item = body_item_t<R, Body, body_indices<Body, Space>>;
        if constexpr (storable<item>) {
          if (space_.axis(Space::rank - 1).size() < short_row) return stage<item>(into, begin, end);
        }
      }
      visit(begin, end, [&into]<class Items>(const Items& items, int count) SHEAF_ALWAYS_INLINE {
        using read = std::conditional_t<large<R> && !is_stored<Items>, int, raw_item_t<Items>>;
        feed(into, items, count, reading_for<read>(into.context().items));
      });
    }
  }

  /// A fold's set-up for each line would outweigh a short row, so those gather in a buffer first.
  template <class Item>
  void stage(fold& into, std::int64_t begin, std::int64_t end) const {
    constexpr std::int64_t stretch = floor_pow2(buffer_bytes / sizeof(Item));
    const scratch<Item, buffer_bytes> buffer(stretch);
    for (; begin < end; begin += stretch) {
      const std::int64_t count = lesser(stretch, end - begin);
      visit_items(
          context_.set, space_, reducer_, body_, begin, begin + count,
          appending{buffer.data(), [](const auto& items, int length, Item* out)
                                       SHEAF_ALWAYS_INLINE { store_all(items, length, out); }});
      const stored_items<Item> items{buffer.data(), {first_position(space_) + begin, 1}};
      feed(into, items, static_cast<int>(count));
    }
  }

  // A value that owns memory starts as an identity, which a thread frees as it stores its own,
  // and `whole` stays with the caller. No thread's scratch cache then drains into another's.
  auto make_partials(const schedule& plan) const {
    if constexpr (plain<partial>) {
      return scratch<padded>(plan.most_blocks());
    } else {
      return scratch_array<padded>(
          static_cast<std::size_t>(plan.blocks() - 1),
          [this](std::size_t) { return padded{detail::identity(reducer_)}; });
    }
  }

  [[gnu::noinline]] void share(schedule& plan, fold& whole) const {
    const auto partials = make_partials(plan);
    // All that another core needs is in this one object, which it can fetch in one go.
    alignas(cache_line)
        const auto work = [*this, &whole, slots = partials.data()](
                              std::int64_t block, std::int64_t begin, std::int64_t end) {
          if (block == 0) return advance(whole, begin, end);
          fold_block(begin, end, slots[block - 1].held);
        };
    plan.run_blocks(work);
    if constexpr (!large<R>) {
      // The partial results lie in other cores' caches, and are best asked for all at once.
      const auto* bytes = reinterpret_cast<const char*>(partials.data());
      const auto size = static_cast<std::size_t>(plan.blocks() - 1) * sizeof(padded);
      for (std::size_t at = 0; at < size; at += cache_line) __builtin_prefetch(bytes + at);
    }
    for (std::int64_t block = 1; block < plan.blocks(); ++block) {
      whole.append(partials[block - 1].held, plan.block_units());
    }
  }

  int threads_;
  fold_context context_;
  Space space_;
  copy_if_cheap<R> reducer_;
  copy_if_cheap<Body> body_;
};

/// A reducer without an identity, for items that are all present. Folds ask for the identity only
/// of an empty space, and values that aren't optional can vectorise.
template <class R>
struct never_empty {
  using value_type = typename R::value_type;
  static constexpr int lanes = lanes_of<R>;

  value_type identity() const { __builtin_trap(); }
  SHEAF_INLINE void join(value_type& left, const value_type& right) const {
    base.join(left, right);
  }

  copy_if_cheap<R> base;
};

template <class Space, class R, class Body>
value_t<R> run_reduction(const cpu& on, const Space& space, const R& r, const Body& body) {
  if constexpr (!has_identity<R> && !large<R> &&
                returns<Body, body_indices<Body, Space>, typename R::value_type>) {
    if (space.empty()) return std::nullopt;
    return run_reduction(on, space, never_empty<R>{r}, body);
  } else {
    return cpu_reduction<Space, R, Body>(on, space, r, body).run();
  }
}

}  // namespace sheaf::detail
