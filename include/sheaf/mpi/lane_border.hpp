// What a slice of the tree in reduce/tree.hpp comes to, where order matters.
#pragma once

#include <sheaf/cpu/fold/row_stack.hpp>
#include <sheaf/cpu/fold/serial_fold.hpp>
#include <sheaf/mpi/codec.hpp>

#include <memory>

namespace sheaf::detail::across {

/// Leaves with all the joins done that need no leaf outside them. That leaves the rest of the first
/// row of lanes, a row for each subtree that `subtree_at` steps through, and the start of a last
/// row: O(Lanes log n) values.
template <class R, int Lanes>
class lane_border {
  using value = value_t<R>;

 public:
  /// For up to `count` leaves, from leaf `begin` on.
  lane_border(const R& r, isa set, std::int64_t begin, std::int64_t count)
      : reducer_(r),
        set_(set),
        begin_(begin),
        end_(begin),
        values_(lesser<std::int64_t>(count, Lanes * ((2 * binary_digits(count / Lanes)) + 3))) {}
  lane_border(const lane_border&) = delete;
  lane_border& operator=(const lane_border&) = delete;
  ~lane_border() { drop(size_); }

  /// The next leaves are `leaf(0)` to `leaf(count - 1)`, each asked for once, in order if large.
  template <class Leaf>
  void take_leaves(std::int64_t count, const Leaf& leaf) {
    for (std::int64_t done = 0; done < count;) {
      if constexpr (!large<R>) {
        if (end_ % (group_rows * Lanes) == 0 && count - done >= group_rows * Lanes) {
          take_group(leaf, done);
          done += group_rows * Lanes;
          continue;
        }
      }
      const auto taken = static_cast<int>(lesser(count - done, Lanes - (end_ % Lanes)));
      push(taken, [&](int l) SHEAF_ALWAYS_INLINE { return leaf(done + l); });
      done += taken;
      end_ += taken;
      carry(Lanes);
    }
  }

  /// The next `leaves` leaves are a subtree of whole rows, which came to `lane(l)` in lane l.
  template <class Lane>
  void take_subtree(std::int64_t leaves, int /*lanes*/, const Lane& lane) {
    push(Lanes, lane);
    end_ += leaves;
    carry(leaves);
  }

  /// The same, from a `lane_fold`.
  template <class Partial>
  void take_partial(std::int64_t leaves, Partial& from) {
    take_subtree(leaves, Lanes, [row = from.row()](int l) { return row[l]; });
  }

  void write(message& out) const {
    if constexpr (large<R>) {
      for (std::int64_t k = 0; k < size_; ++k) put_value(reducer_, out, values_[k]);
    } else {
      out.append(values_.data(), static_cast<std::size_t>(size_) * sizeof(value));
    }
  }

  /// Takes what the border of the next `count` leaves wrote.
  void read(std::string_view& bytes, std::int64_t count) {
    replay(count, [&](int values) {
      if constexpr (large<R>) {
        push(values, [&](int) { return get_value(reducer_, bytes); });
      } else {
        take_array(bytes, values_.data() + size_, static_cast<std::size_t>(values));
        size_ += values;
      }
    });
  }

  /// Takes the values of the border of the next leaves.
  void take(lane_border& next) {
    value* from = next.values_.data();
    replay(next.end_ - next.begin_, [&](int values) {
      push(values, [row = std::exchange(from, from + values)](int l) { return std::move(row[l]); });
    });
  }

  /// The result, if these are all the leaves.
  value close() {
    if (size_ == 0) return detail::identity(reducer_);
    const auto rest = static_cast<int>(size_ % Lanes);
    if (size_ > rest && rest > 0) join_last(rest);
    while (size_ > Lanes) join_last(Lanes);
    return join_lanes<Lanes>(reducer_, values_.data(), static_cast<int>(size_));
  }

  /// With one lane, the subtrees from left to right.
  std::span<const value> subtrees() const {
    return {values_.data(), static_cast<std::size_t>(size_)};
  }

 private:
  static constexpr int group_rows = 8;

  template <class Make>
  void push(int count, const Make& make) {
    if constexpr (large<R>) {
      // Counted one by one, so that the destructor undoes as much as was made before a throw.
      for (int l = 0; l < count; ++l, ++size_) ::new (values_.data() + size_) value(make(l));
    } else {
      value* const out = values_.data() + size_;
      dispatch<reducer_code<R>>(set_, [&]() SHEAF_ALWAYS_INLINE {
        const Make local = make;
        SHEAF_LANES
        for (int l = 0; l < count; ++l) ::new (out + l) value(local(l));
      });
      size_ += count;
    }
  }

  void drop(std::int64_t count) {
    size_ -= count;
    std::destroy_n(values_.data() + size_, count);
  }

  template <class Leaf>
  void take_group(const Leaf& leaf, std::int64_t first) {
    const R& r = reducer_;
    take_subtree(group_rows * Lanes, Lanes, [&r, leaf, first](int l) SHEAF_ALWAYS_INLINE {
      return pairwise<group_rows>(
          r, [&](int k) SHEAF_ALWAYS_INLINE { return leaf(first + (k * Lanes) + l); });
    });
  }

  /// Steps through the border of the next `count` leaves. `push_next(n)` pushes its next n values.
  template <class PushNext>
  void replay(std::int64_t count, const PushNext& push_next) {
    for (const std::int64_t end = end_ + count; end_ < end;) {
      const std::int64_t loose = lesser(end - end_, Lanes - (end_ % Lanes));
      const std::int64_t leaves =
          loose < Lanes ? loose : Lanes * subtree_at(end_ / Lanes, end / Lanes);
      push_next(static_cast<int>(loose));
      end_ += leaves;
      carry(greater<std::int64_t>(leaves, Lanes));
    }
  }

  /// Joins the last row, a subtree of `leaves` leaves, with each sibling that is here.
  void carry(std::int64_t leaves) {
    for (; (end_ & ((2 * leaves) - 1)) == 0 && end_ - begin_ >= 2 * leaves; leaves *= 2) {
      join_last(Lanes);
    }
  }

  /// Joins the last `count` values onto the row before them.
  void join_last(int count) {
    const R& r = reducer_;
    value* const right = values_.data() + (size_ - count);
    value* const left = right - Lanes;
    if constexpr (large<R>) {
      for (int l = 0; l < count; ++l) join_large(set_, r, left[l], right[l]);
    } else {
      dispatch<reducer_code<R>>(set_, [&r, left, right, count]() SHEAF_ALWAYS_INLINE {
        if (count == Lanes) return join_rows<2, Lanes>(r, left, left);
        SHEAF_INDEPENDENT
        for (int l = 0; l < count; ++l) detail::join(r, left[l], right[l]);
      });
    }
    drop(count);
  }

  const R& reducer_;
  isa set_;
  std::int64_t begin_;
  std::int64_t end_;
  scratch<value> values_;
  std::int64_t size_ = 0;
};

}  // namespace sheaf::detail::across
