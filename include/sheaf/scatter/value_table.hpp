// A value for each bin, for a reducer whose result can't depend on order.
#pragma once

#include <sheaf/reduce/reducers/arithmetic.hpp>
#include <sheaf/reduce/reducers/logic.hpp>
#include <sheaf/simt/atomic.hpp>

namespace sheaf::detail {

template <class R>
struct value_table {
  using value = value_t<R>;
  static constexpr bool lock_free = number<value> && (sizeof(value) == 4 || sizeof(value) == 8);
  static constexpr bool adds = std::same_as<R, count> || std::is_base_of_v<sum<int>, R> ||
                               std::is_base_of_v<sum<unsigned>, R> ||
                               std::is_base_of_v<sum<std::int64_t>, R> ||
                               std::is_base_of_v<sum<std::uint64_t>, R>;

  struct bare_cell {
    value held;
  };
  struct locked_cell {
    value held;
    std::uint32_t lock = 0;
  };
  using cell = std::conditional_t<lock_free, bare_cell, locked_cell>;

  SHEAF_INLINE void clear(const R& r, std::int64_t bin) const {
    ::new (static_cast<void*>(cells + bin)) cell{detail::identity(r)};
  }

  SHEAF_INLINE void join(const R& r, std::int64_t bin, const value& item) const {
    cell& target = cells[bin];
    if (!shared) {
      detail::join(r, target.held, item);
    } else if constexpr (adds) {
      atomic(target.held).fetch_add(item);
    } else if constexpr (lock_free) {
      atomic(target.held).fetch_update([&](value old) { return joined(r, old, item); });
    } else {
      while (ordered_atomic(target.lock).exchange(1) != 0) {
      }
      detail::join(r, target.held, item);
      ordered_atomic(target.lock).store(0);
    }
  }

  cell* cells;
  std::int64_t bins;
  bool shared;
};

}  // namespace sheaf::detail
