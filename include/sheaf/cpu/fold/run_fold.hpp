#pragma once

#include <sheaf/cpu/feed.hpp>
#include <sheaf/cpu/fold/serial_fold.hpp>
#include <sheaf/reduce/scratch.hpp>
#include <sheaf/reduce/tree.hpp>

#include <optional>

namespace sheaf::detail {

/// The fixed order for large accumulators. Its units are not items but the leaves of a
/// `lane_major` tree over runs, so that it holds only a logarithmic number of accumulators.
template <class R>
class run_fold {
  using value = value_t<R>;

 public:
  using partial = value;

  run_fold(const R& r, fold_context context)
      : reducer_(r),
        context_(context),
        length_(run_length(context.items, accumulator_bytes(r))),
        runs_(ceil_div(context.items, length_)),
        order_(runs_, lanes_of<R>),
        stack_(static_cast<std::size_t>(binary_counter::capacity(order_.leaves())),
               [](std::size_t) { return std::nullopt; }) {}

  std::int64_t units() const { return order_.leaves(); }

  /// Takes the next leaves. `visit(begin, end, f)` calls `f(items, count)` for each line of items.
  /// If `Paired`, a line may be read past its end, and two runs are folded side by side: updates
  /// of a small array often wait for the one before, and two arrays halve that.
  template <bool Paired, class Visit>
  void consume_leaves(std::int64_t begin, std::int64_t end, const Visit& visit) {
    for (std::int64_t leaf = begin; leaf < end; ++leaf) {
      if (!present(leaf)) {
        push(1);
        continue;
      }
      const std::int64_t first = start_of(leaf);
      const std::int64_t last = first + lesser(length_, context_.items - first);
      if constexpr (Paired) {
        if (leaf + 1 < end && can_pair(first, start_of(leaf + 1))) {
          ++leaf;
          fold_two(first, static_cast<int>(start_of(leaf) - first), visit);
          continue;
        }
      }
      serial_fold<R> run(reducer_, context_);
      visit(first, last, [&run](const auto& items, int count) SHEAF_ALWAYS_INLINE {
        feed(run, items, count, reading::cached);
      });
      push_run(run.close());
    }
  }

  void save(partial& to) {
    if (std::optional<value>& total = collapse()) to = *std::move(total);
  }

  void append(partial& from, std::int64_t units) {
    if (present(counter_.leaves())) stack_[counter_.height()].emplace(std::move(from));
    push(units);
  }

  value close() {
    std::optional<value>& total = collapse();
    return total ? *std::move(total) : detail::identity(reducer_);
  }

 private:
  // A subtree is absent exactly if its first leaf is.
  bool present(std::int64_t leaf) const { return order_.item(leaf) < runs_; }

  std::int64_t start_of(std::int64_t leaf) const { return order_.item(leaf) * length_; }

  // Both runs must be whole, and short enough to mean a small accumulator.
  bool can_pair(std::int64_t first, std::int64_t second) const {
    return length_ <= usual_run && first < second && second + length_ <= context_.items;
  }

  template <class Visit>
  void fold_two(std::int64_t first, int distance, const Visit& visit) {
    value near = detail::identity(reducer_);
    value far = detail::identity(reducer_);
    visit(first, first + length_, [&](auto items, int count) SHEAF_ALWAYS_INLINE {
      const auto others = items.after(distance);
      for (int j = 0; j < count; ++j) {
        items.accumulate(reducer_, near, j);
        others.accumulate(reducer_, far, j);
      }
    });
    push_run(std::move(near));
    push_run(std::move(far));
  }

  void push_run(value&& total) {
    stack_[counter_.height()].emplace(std::move(total));
    push(1);
  }

  void push(std::int64_t size) {
    counter_.push(size, [this](int left) { join_next(left); });
  }

  void join_next(int left) {
    std::optional<value>& earlier = stack_[left];
    std::optional<value>& later = stack_[left + 1];
    if (earlier && later) join_large(context_.set, reducer_, *earlier, *later);
    later.reset();
  }

  std::optional<value>& collapse() {
    for (int left = counter_.height() - 2; left >= 0; --left) join_next(left);
    return stack_[0];
  }

  const R& reducer_;
  fold_context context_;
  std::int64_t length_;
  std::int64_t runs_;
  lane_major order_;
  binary_counter counter_;
  scratch_array<std::optional<value>> stack_;
};

}  // namespace sheaf::detail
