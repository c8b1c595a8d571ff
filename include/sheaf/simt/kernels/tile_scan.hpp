// The scan of small values, in one pass over memory. A tile makes the prefix before each of its
// items, and an inclusive scan writes those one place earlier. No tile writes over another's items.
#pragma once

#include <sheaf/simt/kernels/look_back.hpp>
#include <sheaf/simt/kernels/scan_output.hpp>
#include <sheaf/simt/kernels/sources.hpp>

namespace sheaf::detail {

template <class R, class Source, class Output>
class tile_scan_kernel {
  using value = value_t<R>;
  using looker = look_back<R, Output::overwrites_start>;
  static constexpr int threads = tuning::block_threads;
  static constexpr int each = tuning::scan_items(sizeof(value));
  static constexpr int tile_items = threads * each;

  struct shared_state {
    std::int64_t tile;
    value start;
    value total;
    std::array<value, threads / warp_size> warp_totals;
    std::array<value, looker::most_digits> subtrees;
  };
  static_assert(sizeof(shared_state) <= exchange_bytes);

 public:
  static constexpr int most_threads = threads;

  // In an exclusive scan, the prefix of all items needs a place too.
  tile_scan_kernel(queue_call& call, const R& r, const Source& source, const Output& output)
      : reducer_(r),
        source_(source),
        output_(output),
        tiles_(((source.size() - Output::shift) / tile_items) + 1),
        look_back_(call, tiles_) {}

  launch_shape shape() const { return {tiles_, threads, (padded(tile_items) + 1) * sizeof(value)}; }

  SHEAF_INLINE void operator()(const thread& t) const {
    const R& r = reducer_;
    auto& shared = *reinterpret_cast<shared_state*>(t.exchange);
    auto* const staged = reinterpret_cast<value*>(t.scratch);
    if (t.rank == 0) {
      shared.tile = look_back_.take_tile();
      shared.start = output_.start(r);
    }
    t.barrier();
    const std::int64_t tile = shared.tile;
    const std::int64_t first = tile * tile_items;
    const auto left = static_cast<int>(lesser<std::int64_t>(source_.size() - first, tile_items));

    // Neighbouring threads load neighbouring items, and then each takes consecutive ones.
    const auto loaded = make_array<each>([&](int k) {
      const int at = (k * threads) + t.rank;
      return at < left ? source_.value(r, first + at) : detail::identity(r);
    });
    SHEAF_UNROLL
    for (int k = 0; k < each; ++k) staged[padded((k * threads) + t.rank)] = loaded.data()[k];
    t.barrier();
    value* const own = staged + padded(t.rank * each);
    const auto subtrees = sweep_up(own);

    const block_scan<R> scan(t, r, subtrees[each - 1], shared.warp_totals.data());
    t.barrier();
    value total = detail::identity(r);
    if (t.warp() == 0)
      total = from_lane(t, full_warp, scan.sweep_warps(), (threads / warp_size) - 1);
    if (t.rank == 0) shared.total = total;
    look_back_.collect(t, r, tile, total, shared.subtrees.data());
    t.barrier();

    sweep_down(subtrees, scan.extend(before_tile(tile, shared), t.rank), own);
    if (Output::shift != 0 && t.rank == threads - 1)
      staged[padded(tile_items)] = after_tile(tile, shared);
    t.barrier();
    if (Output::shift != 0 && tile == 0 && t.rank == 0)
      output_.write(r, 0, source_.size(), staged[0]);
    SHEAF_UNROLL
    for (int k = 0; k < each; ++k) {
      const int at = (k * threads) + t.rank + Output::shift;
      if (at <= left) output_.write(r, first + at, source_.size(), staged[padded(at)]);
    }
  }

 private:
  /// A gap after every 128 bytes or so keeps both ways of reading out of each other's banks.
  SHEAF_INLINE static constexpr int padded(int at) {
    return each == 1 ? at : at + (at / (2 * each));
  }

  /// Element k is the largest subtree that ends with item k.
  SHEAF_INLINE std::array<value, each> sweep_up(const value* own) const {
    auto subtrees = make_array<each>([own](int k) { return own[k]; });
    value* const at = subtrees.data();
    SHEAF_UNROLL
    for (int k = 1; k < each; ++k) {
      SHEAF_UNROLL
      for (int gap = 1; gap < each; gap *= 2) {
        if ((k + 1) % (2 * gap) == 0) at[k] = joined(reducer_, at[k - gap], at[k]);
      }
    }
    return subtrees;
  }

  SHEAF_INLINE void sweep_down(const std::array<value, each>& subtrees, const maybe<value>& before,
                               value* own) const {
    const skipping<R> skip{reducer_};
    auto prefixes = make_array<each>([&](int) { return before; });
    SHEAF_UNROLL
    for (int k = 0; k < each; ++k) {
      maybe<value>* const at = prefixes.data();
      if (k > 0) at[k] = joined(skip, at[k & (k - 1)], maybe<value>{subtrees.data()[k - 1], true});
      own[k] = at[k].value;
    }
  }

  SHEAF_INLINE maybe<value> before_tile(std::int64_t tile, const shared_state& shared) const {
    const skipping<R> skip{reducer_};
    maybe<value> prefix{shared.start, Output::has_start};
    while (tile != 0) {
      const int digit = binary_digits(tile) - 1;
      skip.join(prefix, {shared.subtrees.data()[digit], true});
      tile -= std::int64_t{1} << digit;
    }
    return prefix;
  }

  /// The tile completes a subtree with those of its number's trailing ones.
  SHEAF_INLINE value after_tile(std::int64_t tile, const shared_state& shared) const {
    value last = shared.total;
    for (int digit = 0; ((tile >> digit) & 1) != 0; ++digit)
      last = joined(reducer_, shared.subtrees.data()[digit], last);
    const maybe<value> earlier = before_tile(tile & (tile + 1), shared);
    return joined(skipping<R>{reducer_}, earlier, maybe<value>{last, true}).value;
  }

  R reducer_;
  Source source_;
  Output output_;
  std::int64_t tiles_;
  looker look_back_;
};

}  // namespace sheaf::detail
