#pragma once

#include <sheaf/cpu/dispatch.hpp>
#include <sheaf/reduce/reducer.hpp>
#include <sheaf/reduce/tree.hpp>

namespace sheaf::detail {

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

  /// Takes `count` rows, each the subtree of `size` rows of items, and overwrites them.
  SHEAF_INLINE void push(const R& r, value* rows, int count, std::int64_t size) {
    binary_counter counter = counter_;
    while (count > 0) {
      const int taken = count >= 8 && (counter.leaves() & ((8 * size) - 1)) == 0 ? 8 : 1;
      value* top = entry(counter.height());
      if (taken == 8) {
        SHEAF_INDEPENDENT
        for (int l = 0; l < Lanes; ++l) {
          top[l] = pairwise<8>(r, [&](int k) SHEAF_ALWAYS_INLINE { return rows[(k * Lanes) + l]; });
        }
      } else {
        SHEAF_INDEPENDENT
        for (int l = 0; l < Lanes; ++l) top[l] = rows[l];
      }
      counter.push(taken * size, [&](int left) SHEAF_ALWAYS_INLINE { join_next(r, left); });
      rows += taken * Lanes;
      count -= taken;
    }
    counter_ = counter;
  }

  /// Joins all that was pushed and a last, short row. Returns a row that is full if anything was
  /// pushed.
  SHEAF_INLINE value* close(const R& r, value* short_row, int length) {
    if (empty()) return short_row;
    value* top = entry(counter_.height() - 1);
    SHEAF_INDEPENDENT
    for (int l = 0; l < length; ++l) detail::join(r, top[l], short_row[l]);
    for (int left = counter_.height() - 2; left >= 0; --left) join_next(r, left);
    return entries_;
  }

  bool empty() const { return counter_.height() == 0; }

 private:
  SHEAF_INLINE value* entry(int index) const { return entries_ + (index * Lanes); }

  SHEAF_INLINE void join_next(const R& r, int left) const {
    value* row = entry(left);
    SHEAF_INDEPENDENT
    for (int l = 0; l < Lanes; ++l) detail::join(r, row[l], row[Lanes + l]);
  }

  value* entries_;
  binary_counter counter_;
};

}  // namespace sheaf::detail
