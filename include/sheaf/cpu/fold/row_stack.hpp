#pragma once

#include <sheaf/cpu/items.hpp>
#include <sheaf/reduce/reducers/arithmetic.hpp>
#include <sheaf/reduce/tree.hpp>

namespace sheaf::detail {

/// Joins `Count` rows, lane by lane, into `out`, which may be the first of them.
template <int Count, int Lanes, class R>
SHEAF_INLINE void join_rows(const R& r, const value_t<R>* rows, value_t<R>* out) {
  SHEAF_LANES
  for (int l = 0; l < Lanes; ++l) {
    out[l] = pairwise<Count>(r, [&](int k) SHEAF_ALWAYS_INLINE { return (rows + (k * Lanes))[l]; });
  }
}

/// The tree across the first `length` lanes of a row, which it overwrites.
template <int Lanes, class R>
value_t<R> join_lanes(const R& r, value_t<R>* row, int length) {
  if constexpr (Lanes <= 2 * commutative_lanes && std::is_arithmetic_v<value_t<R>>) {
    if (length == Lanes) return pairwise<Lanes>(r, [row](int l) { return row[l]; });
  }
  for (int gap = 1; gap < length; gap *= 2) {
    for (int l = 0; l + gap < length; l += 2 * gap) detail::join(r, row[l], row[l + gap]);
  }
  return row[0];
}

/// The trees of all lanes at once. A row holds one subtree per lane, so joining rows is vector
/// code.
template <class R, int Lanes>
class row_stack {
  using value = value_t<R>;

 public:
  /// The values of storage that a stack over `items` items needs.
  static std::int64_t capacity(std::int64_t items) {
    return std::int64_t{Lanes} * binary_counter::capacity(items / Lanes);
  }

  explicit row_stack(value* storage) : entries_(storage) {}

  /// Takes `count` rows, each the subtree of `size` rows of items.
  void push(isa set, const R& r, const value* rows, int count, std::int64_t size);

  /// Joins all that was pushed and a last, short row. Returns a row that is full if anything was
  /// pushed.
  value* close(isa set, const R& r, value* short_row, int length);

  bool empty() const { return counter_.height() == 0; }

 private:
  SHEAF_INLINE value* entry(int index) const { return entries_ + (index * Lanes); }

  value* entries_;
  binary_counter counter_;
};

template <class R, int Lanes>
[[gnu::noinline]] void row_stack<R, Lanes>::push(isa set, const R& r, const value* rows, int count,
                                                 std::int64_t size) {
  dispatch<reducer_code<R>>(set, [&]() SHEAF_ALWAYS_INLINE {
    row_stack local = *this;
    const value* next = rows;
    for (int left = count; left > 0;) {
      const int taken = left >= 8 && (local.counter_.leaves() & ((8 * size) - 1)) == 0 ? 8 : 1;
      value* top = local.entry(local.counter_.height());
      if (taken == 8) {
        join_rows<8, Lanes>(r, next, top);
      } else {
        join_rows<1, Lanes>(r, next, top);
      }
      local.counter_.push(taken * size, [&](int earlier) SHEAF_ALWAYS_INLINE {
        join_rows<2, Lanes>(r, local.entry(earlier), local.entry(earlier));
      });
      next += taken * Lanes;
      left -= taken;
    }
    *this = local;
  });
}

template <class R, int Lanes>
auto row_stack<R, Lanes>::close(isa set, const R& r, value* short_row, int length) -> value* {
  if (empty()) return short_row;
  dispatch<reducer_code<R>>(set, [&]() SHEAF_ALWAYS_INLINE {
    value* top = entry(counter_.height() - 1);
    SHEAF_INDEPENDENT
    for (int l = 0; l < length; ++l) detail::join(r, top[l], short_row[l]);
    for (; top != entries_; top -= Lanes) join_rows<2, Lanes>(r, top - Lanes, top - Lanes);
  });
  return entries_;
}

// The commonest stacks are compiled once, in the library.
extern template class row_stack<sum<float>, commutative_lanes>;
extern template class row_stack<sum<double>, commutative_lanes>;

}  // namespace sheaf::detail
