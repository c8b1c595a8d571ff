#pragma once

#include <sheaf/cpu/fold/choose.hpp>
#include <sheaf/cpu/schedule.hpp>

namespace sheaf::detail {

/// One reduction: the caller's fold takes items alone, and then the blocks of other threads.
template <class Space, class R, class Body>
class cpu_reduction {
  using fold = fold_for<R>;
  using partial = typename fold::partial;
  static constexpr bool in_runs = std::same_as<fold, run_fold<R>>;

 public:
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
                  {.partial_bytes = large<R> ? accumulator_bytes(reducer_) : sizeof(partial)});
    if (!plan.run_alone(
            [&](std::int64_t begin, std::int64_t end) { advance(whole, begin, end); })) {
      share(plan, whole);
    }
    return whole.close();
  }

 private:
  struct alignas(cache_line) alignas(partial) padded {
    partial held;
  };

  [[gnu::noinline]] void advance(fold& into, std::int64_t begin, std::int64_t end) const {
    const auto fill = [this](auto& target, std::int64_t first, std::int64_t last) {
      visit_items(context_.set, space_, reducer_, body_, first, last,
                  [&target](const auto& items, int count)
                      SHEAF_ALWAYS_INLINE { feed(target, items, count); });
    };
    if constexpr (in_runs) {
      into.consume_leaves(begin, end, fill);
    } else {
      fill(into, begin, end);
    }
  }

  // A value that owns memory starts as an identity, which a thread frees as it stores its own.
  // No thread's scratch cache then drains into another's.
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
    plan.run_blocks([&](std::int64_t block, std::int64_t begin, std::int64_t end) {
      if (block == 0) return advance(whole, begin, end);
      fold part(reducer_, context_);
      advance(part, begin, end);
      part.save(partials[block - 1].held);
    });
    for (std::int64_t block = 1; block < plan.blocks(); ++block) {
      whole.append(partials[block - 1].held, plan.block_units());
    }
  }

  int threads_;
  fold_context context_;
  const Space& space_;
  const R& reducer_;
  const Body& body_;
};

}  // namespace sheaf::detail
