// A body's handle on the bins of a scatter_reduce.
#pragma once

#include <sheaf/reduce/combiner.hpp>
#include <sheaf/reduce/destination.hpp>
#include <sheaf/reduce/reducers/exact_sum.hpp>
#include <sheaf/scatter/exact_reader.hpp>
#include <sheaf/scatter/near_plane.hpp>
#include <sheaf/scatter/value_table.hpp>

namespace sheaf {
namespace detail {

template <class R>
concept scatters_exactly =
    binary32_or_64<result_t<R>> && (sums_exactly<R> || std::is_base_of_v<sum<result_t<R>>, R>);

template <class R>
using table_for = std::conditional_t<scatters_exactly<R>, exact_table, value_table<R>>;

/// Writes the results of some tables' bins.
template <class R>
class bin_writer {
 public:
  SHEAF_INLINE bin_writer(const R& r, const table_for<R>* tables, int count)
      : reducer_(r), tables_(tables), count_(count) {}

  template <class Slot, bool Joins>
  SHEAF_INLINE void write(std::int64_t bin, const destination<Slot, Joins>& to) const {
    value_t<R> total = tables_[0].cells[bin].held;
    for (int t = 1; t < count_; ++t) detail::join(reducer_, total, tables_[t].cells[bin].held);
    deliver(reducer_, total, 1, destination<Slot, Joins>{to.slots + bin, 1});
  }

 private:
  const R& reducer_;
  const table_for<R>* tables_;
  int count_;
};

template <scatters_exactly R>
class bin_writer<R> {
 public:
  SHEAF_INLINE bin_writer(const R&, const exact_table* tables, int count)
      : reader_(tables, count) {}

  template <class Slot, bool Joins>
  SHEAF_INLINE void write(std::int64_t bin, const destination<Slot, Joins>& to) const {
    to.slots[bin] = reader_.take(bin, Joins ? to.slots[bin] : Slot{});
  }

 private:
  exact_reader reader_;
};

}  // namespace detail

/// `to[bin]` has the `combine` and the operators of the reducer's combiner.
template <class R>
class scatter {
 public:
  class slot {
   public:
    // clang-format off
    template <class Item = detail::item_t<R>>
    SHEAF_INLINE void combine(const Item& item) const { apply([&](auto acc) { acc.combine(item); }); }
    SHEAF_INLINE void operator+=(const auto& item) const { apply([&](auto acc) { acc += item; }); }
    SHEAF_INLINE void operator-=(const auto& item) const { apply([&](auto acc) { acc -= item; }); }
    SHEAF_INLINE void operator*=(const auto& item) const { apply([&](auto acc) { acc *= item; }); }
    SHEAF_INLINE void operator&=(const auto& item) const { apply([&](auto acc) { acc &= item; }); }
    SHEAF_INLINE void operator|=(const auto& item) const { apply([&](auto acc) { acc |= item; }); }
    SHEAF_INLINE void operator^=(const auto& item) const { apply([&](auto acc) { acc ^= item; }); }
    SHEAF_INLINE void operator++() const { apply([](auto acc) { ++acc; }); }
    SHEAF_INLINE void operator++(int) const { ++*this; }
    // clang-format on

   private:
    friend scatter;
    SHEAF_INLINE slot(const scatter& to, std::int64_t bin) : to_(to), bin_(bin) {}

    // A combiner of one fresh value checks and converts the item.
    template <class Combine>
    SHEAF_INLINE void apply(const Combine& combine) const {
      if constexpr (detail::scatters_exactly<R>) {
        using T = detail::result_t<R>;
        const sum<T> adds;
        T item = -T{};  // Adding to it changes nothing, and so costs nothing.
        combine(combiner<sum<T>>(adds, item, 0));
        if (to_.shortcut_ != nullptr) {
          to_.shortcut_->join(bin_, item);
        } else {
          to_.table_.join(bin_, item);
        }
      } else {
        detail::value_t<R> item = detail::identity(to_.reducer_);
        combine(combiner<R>(to_.reducer_, item, to_.label_));
        to_.table_.join(to_.reducer_, bin_, item);
      }
    }

    const scatter& to_;
    std::int64_t bin_;
  };

  SHEAF_INLINE scatter(const R& r, const detail::table_for<R>& table, std::int64_t label,
                       detail::near_shortcut* shortcut = nullptr)
      : reducer_(r), table_(table), label_(label), shortcut_(shortcut) {}

  /// Throws std::invalid_argument for a bin that isn't there. On a GPU, the kernel fails.
  SHEAF_INLINE slot operator[](std::integral auto bin) const {
    if (static_cast<std::uint64_t>(bin) >= static_cast<std::uint64_t>(table_.bins)) {
      detail::refuse("sheaf::scatter_reduce: there is no bin ", +bin, " among ", table_.bins);
    }
    return {*this, static_cast<std::int64_t>(bin)};
  }

 private:
  const R& reducer_;
  const detail::table_for<R>& table_;
  std::int64_t label_;
  detail::near_shortcut* shortcut_;
};

}  // namespace sheaf
