#pragma once

#include <sheaf/cpu/for_each.hpp>
#include <sheaf/cpu/scan_tile.hpp>
#include <sheaf/cpu/schedule.hpp>

namespace sheaf::detail {

/// The prefix before each tile: the subtrees of earlier tiles, joined from left to right.
template <class R>
class tile_prefixes {
  using value = value_t<R>;

 public:
  tile_prefixes(const R& r, std::int64_t tiles, const value* old)
      : reducer_(r),
        old_(old),
        entries_(value_scratch<R, 1024>(r, std::int64_t{2} * binary_counter::capacity(tiles))) {}

  /// Null while nothing has come before.
  const value* current() const { return before(counter_.height()); }

  void push(const value& total) {
    subtree(counter_.height()) = total;
    const int top = counter_.push(1, [this](int left) {
      detail::join(reducer_, subtree(left), std::move(subtree(left + 1)));
    });
    const value* earlier = before(top);
    entries_[(2 * top) + 1] =
        earlier != nullptr ? joined(reducer_, *earlier, std::as_const(subtree(top))) : subtree(top);
  }

 private:
  value& subtree(int entry) const { return entries_[2 * entry]; }
  const value* before(int entry) const { return entry > 0 ? &entries_[(2 * entry) - 1] : old_; }

  const R& reducer_;
  const value* old_;
  binary_counter counter_;
  /// Each subtree, and the prefix that ends with it.
  value_scratch_t<R, 1024> entries_;
};

/// The items per tile, a power of two. It decides speed, never a result: a tile stays in cache
/// between its two sweeps, and takes long beside waiting for its turn.
template <class R>
int scan_tile_size(const R& r, std::int64_t items, int threads, bool of_body) {
  const auto fitting = static_cast<std::int64_t>(2 * buffer_bytes / accumulator_bytes(r));
  const std::int64_t usual = floor_pow2(greater<std::int64_t>(fitting, 16));
  const std::int64_t tiles_each = items / threads / usual;
  // A body may be slow, and then needs enough tiles to balance.
  if (of_body && tiles_each < 8) return static_cast<int>(usual / (tiles_each < 4 ? 4 : 2));
  if (items < usual) return static_cast<int>(ceil_pow2(greater<std::int64_t>(items, 4)));
  // A turn moves cache lines between cores, so a long scan takes tiles that fill the second level.
  const std::int64_t times =
      lesser<std::int64_t>(floor_pow2(greater<std::int64_t>(tiles_each / 16, 1)), 8);
  return static_cast<int>(fitting >= 16 ? times * usual : usual);
}

/// One scan, in one pass over memory. A thread totals a tile, takes its turn to learn the prefix
/// before it, and writes it out while it is still in cache.
template <scan_kind Kind, class Space, class R, class Body, class Out>
class cpu_scan {
  using value = value_t<R>;

 public:
  cpu_scan(const cpu& on, const Space& space, const R& r, const Body& body, Out* out,
           const value* old)
      : on_(on),
        space_(space),
        reducer_(r),
        body_(body),
        out_(out),
        tile_size_(scan_tile_size(r, space.size(), on.threads(), !is_array_body<Body>)),
        tiles_(ceil_div(space.size(), tile_size_)),
        prefixes_(r, tiles_, old),
        total_(old != nullptr ? *old : detail::identity(r)) {}

  /// Returns the total.
  value run() {
    schedule plan(on_.threads(), history_of<cpu_scan>, tiles_, {.ordered = true});
    const auto alone = [this](std::int64_t begin, std::int64_t end) {
      for (std::int64_t tile = begin; tile < end; ++tile) scan(tile, nullptr, 0);
    };
    if (!plan.run_alone(alone)) {
      plan.run_blocks(
          [&](std::int64_t block, std::int64_t tile, std::int64_t) { scan(tile, &plan, block); });
    }
    return std::move(total_);
  }

 private:
  void scan(std::int64_t tile, schedule* shared, std::int64_t block) {
    const std::int64_t first = tile * tile_size_;
    const auto count = static_cast<int>(lesser<std::int64_t>(tile_size_, space_.size() - first));
    // A body runs once, so its values wait here between the sweeps.
    const auto room =
        value_scratch<R, 2 * buffer_bytes>(reducer_, is_array_body<Body> ? 0 : tile_size_);
    const auto items = [&] {
      if constexpr (is_array_body<Body>) {
        return stored_items{body_.data + first, labels{first_position(space_) + first, 1}};
      } else {
        evaluate(on_.instructions(), space_, reducer_, body_, first, first + count, room.data());
        return stored_items<value>{room.data(), labels{first, 1}};
      }
    }();
    scan_tile<R> work(reducer_, on_.instructions(), tile_size_);
    work.sweep_up(items, count);

    std::optional<value> before;
    value after = detail::identity(reducer_);
    const auto exchange = [&] {
      if (prefixes_.current() != nullptr) before = *prefixes_.current();
      if (count < tile_size_) return;
      prefixes_.push(work.total());
      after = *prefixes_.current();
    };
    if (shared == nullptr) {
      exchange();
    } else if (!shared->take_turn(block, exchange)) {
      return;
    }
    work.template sweep_down<Kind>(items, count, before ? &*before : nullptr, after, out_ + first);
    if (tile == tiles_ - 1) total_ = std::move(after);
  }

  const cpu& on_;
  const Space& space_;
  const R& reducer_;
  const Body& body_;
  Out* out_;
  int tile_size_;
  std::int64_t tiles_;
  // Written at each turn, so apart from what all threads only read.
  alignas(cache_line) tile_prefixes<R> prefixes_;
  value total_;
};

template <scan_kind Kind, class Space, class R, class Body, class Out>
value_t<R> run_scan(const cpu& on, const Space& space, const R& r, const Body& body, Out* out,
                    const value_t<R>* old) {
  if constexpr (!is_array_body<Body>) {
    // Too few tiles to balance, but the items may be slow: share those out first, on their own.
    if (space.size() <=
        std::int64_t{4} * on.threads() * scan_tile_size(r, space.size(), on.threads(), true)) {
      const auto room = value_scratch<R, 2 * buffer_bytes>(r, space.size());
      share_out(on, space.size(), [&, values = room.data()](std::int64_t begin, std::int64_t end) {
        evaluate(on.instructions(), space, r, body, begin, end, values + begin);
      });
      return run_scan<Kind>(on, range<>(space.size()), r, array_body<value_t<R>>{room.data()}, out,
                            old);
    }
  }
  return cpu_scan<Kind, Space, R, Body, Out>(on, space, r, body, out, old).run();
}

}  // namespace sheaf::detail
