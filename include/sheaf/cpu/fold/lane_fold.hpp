#pragma once

#include <sheaf/cpu/feed.hpp>
#include <sheaf/cpu/fold/context.hpp>
#include <sheaf/cpu/fold/row_stack.hpp>
#include <sheaf/cpu/items.hpp>
#include <sheaf/reduce/scratch.hpp>

namespace sheaf::detail {

/// The fixed order for small values: a pairwise tree in each lane, then one across the lanes.
///
/// On a long line, each group of rows is joined in registers, straight from the body, and leaves
/// one row in a buffer. Short lines, and the ends of long ones, gather in a second buffer.
template <class R, int Lanes>
class lane_fold {
  using value = value_t<R>;
  using stack = row_stack<R, Lanes>;

  // Four rows hide the cost of storing the result. Eight would only double the copies of the body.
  // Sheaf's own wide values are dear to store and to load again, since that transposes them.
  static constexpr int group_rows = is_vetted<R> && sizeof(value) == 32 ? 8 : 4;
  static constexpr int group = group_rows * Lanes;
  static constexpr int buffer_rows = static_cast<int>(
      floor_pow2(greater<std::int64_t>(2 * group_rows, buffer_bytes / (Lanes * sizeof(value)))));
  static constexpr int buffer = buffer_rows * Lanes;

  // Items from main memory push a long buffer out of the cache before it is used again.
  static constexpr int far_rows = lesser(buffer_rows, greater(8, 256 / Lanes));

  template <class Items>
  static constexpr bool realigns =
      std::same_as<Items, stored_items<value>> && binary32_or_64<value> && is_vetted<R> &&
      Lanes * sizeof(value) >= 2 * cache_line;

 public:
  using reducer_type = R;
  static constexpr int least_slice = group;

  struct partial {
    alignas(value) std::array<std::byte, Lanes * sizeof(value)> bytes;
    int length;
    value* row() { return reinterpret_cast<value*>(bytes.data()); }
  };

  lane_fold(const R& r, fold_context context)
      : reducer_(r),
        context_(context),
        storage_((2 * buffer) + Lanes + stack::capacity(context.items)),
        stack_(storage_.data() + (2 * buffer) + Lanes) {}

  const fold_context& context() const { return context_; }

  template <class Items>
  SHEAF_INLINE void consume(const Items& from, int count) {
    for (int done = 0; done < count;) {
      const Items items = from.after(done);
      const int left = count - done;
      // Stepped items from main memory must be read in their order, or no prefetcher follows them.
      const bool direct = waiting_ == 0 && left >= group && (Items::unit || !far_);
      done += direct ? take_groups(items, left) : gather(items, left);
    }
  }

  void save(partial& to) {
    const value* row = close_lanes(to.length);
    __builtin_memcpy(to.bytes.data(), row, sizeof to.bytes);
  }

  void append(partial& from, std::int64_t units) {
    if (rows_ > 0 || waiting_ >= Lanes) flush(Lanes);
    if (from.length == Lanes) return push(from.row(), 1, units / Lanes);
    // Less than a row: nothing has been joined yet, so these are the items themselves.
    for (int l = 0; l < from.length; ++l) storage_[waiting_++] = from.row()[l];
  }

  value close() {
    int length = 0;
    value* row = close_lanes(length);
    return length == 0 ? detail::identity(reducer_) : join_lanes<Lanes>(reducer_, row, length);
  }

 private:
  // Each of these two takes some of the `left` items, and returns how many.
  template <class Items>
  SHEAF_INLINE int take_groups(const Items& items, int left) {
    const int groups = lesser(left / group, most_rows_ - rows_);
    if constexpr (realigns<Items>) {
      // Aligns the stores too.
      if (rows_ == 0 && groups > 8) joined_ = storage_.data() + buffer + items.misalignment();
    }
    join_groups(items, groups, joined_ + (rows_ * Lanes));
    rows_ += groups;
    if (rows_ == most_rows_) flush(group);
    return groups * group;
  }

  template <class Items>
  SHEAF_INLINE int gather(const Items& items, int left) {
    // Each cut costs a remainder loop, so only a long line is cut to end a group.
    const bool cut = left >= 2 * group;
    const int taken = lesser(left, cut ? group - (waiting_ % group) : buffer - waiting_);
    lift_all(reducer_, items, taken, storage_.data() + waiting_);
    waiting_ += taken;
    if (cut && waiting_ == group) {
      join_rows<group_rows, Lanes>(reducer_, storage_.data(), joined_ + (rows_++ * Lanes));
      waiting_ = 0;
    }
    if (rows_ == most_rows_ || waiting_ > buffer * 3 / 4 || (cut && waiting_ > 0)) flush(group);
    return taken;
  }

  template <int Width, class Items>
  SHEAF_INLINE void join_group(const Items& items, int first, value* row) const {
    const R& r = reducer_;
    SHEAF_LANES
    for (int l = 0; l < Width; ++l) row[l] = join_column<group_rows, Lanes>(r, items, first, l);
  }

  /// The same, two rows at a time, which keeps loads near enough to their order for a prefetcher.
  template <class Items>
  SHEAF_INLINE void join_by_rows(const Items& items, value* row) const {
    constexpr int half = group_rows / 2;
    const R& r = reducer_;
    alignas(value) std::array<std::byte, Lanes * sizeof(value)> bytes;
    auto* const upper = reinterpret_cast<value*>(bytes.data());
    SHEAF_LANES
    for (int l = 0; l < Lanes; ++l) upper[l] = join_column<half, Lanes>(r, items, 0, l);
    // Else the compiler mixes both loops' loads. Stored items are prefetched, and needn't pay.
    if constexpr (!is_stored<Items>) asm volatile("" ::: "memory");
    SHEAF_LANES
    for (int l = 0; l < Lanes; ++l) {
      row[l] = joined(r, upper[l], join_column<half, Lanes>(r, items, half * Lanes, l));
    }
  }

  template <class Items>
  SHEAF_INLINE void join_groups(Items items, int groups, value* __restrict rows) const {
    int g = 0;
    if constexpr (realigns<Items>) {
      // Loads that straddle cache lines halve the bandwidth of the second-level cache. So a row is
      // read from the line before it to the line after it, and the lanes outside it are dropped.
      constexpr int spill = cache_line / sizeof(value);
      const int lead = items.misalignment();
      if (lead != 0 && groups > 8) {
        join_group<Lanes>(items, 0, rows);
        std::array<value, spill> earlier;
        __builtin_memcpy(earlier.data(), rows + (Lanes - lead), sizeof earlier);
        for (g = 1; g < groups - 1; ++g) {
          std::array<value, spill> front;
          value* row = rows + ((g * Lanes) - lead);
          const int first = (g * group) - lead;
          join_group<spill>(items, first, front.data());
#pragma GCC unroll 1
          for (int l = 0; l < spill; ++l)
            row[l] = select(l < lead, earlier.data()[l], front.data()[l]);
          join_group<Lanes - spill>(items, first + spill, row + spill);
          join_group<spill>(items, first + Lanes, earlier.data());
        }
        __builtin_memcpy(rows + ((g * Lanes) - lead), earlier.data(), sizeof earlier);
      }
    }
    constexpr bool may_go_by_rows =
        Lanes == commutative_lanes && Items::unit && (binary32_or_64<value> || !is_stored<Items>);
    if constexpr (may_go_by_rows) {
      // Two rows of structs don't fit the registers, which costs more than it gains in cache.
      if (binary32_or_64<value> || far_) {
        for (; g < groups; ++g) join_by_rows(items.after(g * group), rows + (g * Lanes));
        return;
      }
    }
    SHEAF_INDEPENDENT
    for (; g < groups; ++g) join_group<Lanes>(items, g * group, rows + (g * Lanes));
  }

  /// Moves the joined rows to the stack, and as many waiting items as make whole `unit`s.
  [[gnu::noinline]] void flush(int unit) {
    if (rows_ > 0) push(joined_, std::exchange(rows_, 0), group_rows);
    const int whole = waiting_ & -unit;
    if (whole == 0) return;
    push(storage_.data(), whole / Lanes, 1);
    waiting_ -= whole;
    __builtin_memcpy(static_cast<void*>(storage_.data()), storage_.data() + whole,
                     static_cast<std::size_t>(waiting_) * sizeof(value));
  }

  void push(const value* rows, int count, std::int64_t size) {
    stack_.push(context_.set, reducer_, rows, count, size);
  }

  value* close_lanes(int& length) {
    flush(Lanes);
    length = stack_.empty() ? waiting_ : Lanes;
    return stack_.close(context_.set, reducer_, storage_.data(), waiting_);
  }

  const R& reducer_;
  fold_context context_;
  /// The waiting items, then the joined rows, then the stack.
  scratch<value, 3 * buffer_bytes> storage_;
  stack stack_;
  value* joined_ = storage_.data() + buffer;
  /// A wide value is mostly computed, and not read.
  bool far_ = beyond_cache(context_.items, lesser<std::size_t>(sizeof(value), 16));
  int most_rows_ = far_ ? far_rows : buffer_rows;
  int rows_ = 0;
  int waiting_ = 0;
};

}  // namespace sheaf::detail
