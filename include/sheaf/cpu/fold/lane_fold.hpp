#pragma once

#include <sheaf/cpu/fold/context.hpp>
#include <sheaf/cpu/fold/row_stack.hpp>
#include <sheaf/cpu/items.hpp>
#include <sheaf/reduce/scratch.hpp>

namespace sheaf::detail {

/// The fixed order for small values: a pairwise tree in each lane, then one across the lanes.
template <class R, int Lanes>
class lane_fold {
  using value = value_t<R>;
  using stack = row_stack<R, Lanes>;

  // A group of rows is joined in registers, straight from the body. Four rows hide the cost of
  // storing the result, and eight would only double the copies of the body.
  static constexpr int group_rows = 4;
  static constexpr int group = group_rows * Lanes;
  static constexpr int buffer_rows = static_cast<int>(
      floor_pow2(greater<std::int64_t>(8, buffer_bytes / (Lanes * sizeof(value)))));
  static constexpr int buffer = buffer_rows * Lanes;

 public:
  using reducer_type = R;

  struct partial {
    alignas(value) std::array<std::byte, Lanes * sizeof(value)> bytes;
    int length;
    value* row() { return reinterpret_cast<value*>(bytes.data()); }
  };

  lane_fold(const R& r, fold_context context)
      : reducer_(r),
        context_(context),
        storage_(buffer + stack::capacity(context.items)),
        stack_(storage_.data() + buffer) {}

  const fold_context& context() const { return context_; }

  template <class Items>
  SHEAF_INLINE void consume(const Items& from, int count) {
    for (int done = 0; done < count;) {
      const Items items = from.after(done);
      const int left = count - done;
      int room = buffer - staged_;
      if constexpr (Items::unit) {
        // Short lines gather in the buffer. A long one tops it up to whole groups and goes direct.
        const int to_group = -staged_ & (group - 1);
        if (to_group == 0 && left >= group) {
          flush();
          done += consume_groups(items, lesser(left / group, buffer_rows));
          continue;
        }
        if (left >= to_group + group) room = to_group;
      }
      const int taken = lesser(left, room);
      lift_all(reducer_, items, taken, storage_.data() + staged_);
      staged_ += taken;
      done += taken;
      if (staged_ == buffer) flush();
    }
  }

  void save(partial& to) {
    const value* row = close_lanes(to.length);
    __builtin_memcpy(to.bytes.data(), row, sizeof to.bytes);
  }

  void append(partial& from, std::int64_t units) {
    if (from.length == Lanes) {
      flush();
      push(from.row(), 1, units / Lanes);
      return;
    }
    // Less than a row: nothing has been joined yet, so these are the items themselves.
    for (int l = 0; l < from.length; ++l) {
      storage_[staged_] = from.row()[l];
      if (++staged_ == buffer) flush();
    }
  }

  value close() {
    int length = 0;
    value* row = close_lanes(length);
    if (length == 0) return detail::identity(reducer_);
    if constexpr (Lanes <= commutative_lanes && std::is_arithmetic_v<value>) {
      if (length == Lanes) return pairwise<Lanes>(reducer_, [row](int l) { return row[l]; });
    }
    for (int gap = 1; gap < length; gap *= 2) {
      for (int l = 0; l + gap < length; l += 2 * gap) detail::join(reducer_, row[l], row[l + gap]);
    }
    return row[0];
  }

 private:
  template <class Items>
  SHEAF_INLINE int consume_groups(Items items, int groups) {
    const R& r = reducer_;
    value* rows = storage_.data();
    SHEAF_INDEPENDENT
    for (int g = 0; g < groups; ++g) {
      SHEAF_INDEPENDENT
      for (int l = 0; l < Lanes; ++l) {
        rows[(g * Lanes) + l] = pairwise<group_rows>(r, [&](int k) SHEAF_ALWAYS_INLINE {
          return value_at(r, items, (g * group) + (k * Lanes) + l);
        });
      }
    }
    push(rows, groups, group_rows);
    return groups * group;
  }

  SHEAF_INLINE void flush() {
    if (staged_ > 0) push(storage_.data(), std::exchange(staged_, 0) / Lanes, 1);
  }

  [[gnu::noinline]] void push(value* rows, int count, std::int64_t size) {
    dispatch<reducer_code<R>>(
        context_.set, [&]() SHEAF_ALWAYS_INLINE { stack_.push(reducer_, rows, count, size); });
  }

  value* close_lanes(int& length) {
    const int rest = staged_ % Lanes;
    value* row = storage_.data() + (staged_ - rest);
    if (staged_ >= Lanes) flush();
    dispatch<reducer_code<R>>(
        context_.set, [&]() SHEAF_ALWAYS_INLINE { row = stack_.close(reducer_, row, rest); });
    length = stack_.empty() ? rest : Lanes;
    return row;
  }

  const R& reducer_;
  fold_context context_;
  /// The buffer of items that have not yet made a group, then the stack.
  scratch<value, 2 * buffer_bytes> storage_;
  stack stack_;
  int staged_ = 0;
};

}  // namespace sheaf::detail
