#pragma once

#include <sheaf/reduce/reducer.hpp>
#include <sheaf/reduce/reducers/array.hpp>
#include <sheaf/reduce/reducers/custom.hpp>
#include <sheaf/reduce/reducers/exact_sum.hpp>
#include <sheaf/reduce/reducers/fuse.hpp>
#include <sheaf/reduce/reducers/logic.hpp>

namespace sheaf {

/// A body's write-only handle on its accumulator. Each compound operator exists only for the
/// reducer that it spells.
template <class R>
class combiner {
  template <template <class> class Builtin>
  static constexpr bool is = std::same_as<R, Builtin<typename R::value_type>>;
  static constexpr bool subtracts = is<sum> || detail::sums_exactly<R>;
  static constexpr bool adds = subtracts || std::same_as<R, count>;
  static constexpr bool ands = is<bit_and> || std::same_as<R, all>;
  static constexpr bool ors = is<bit_or> || std::same_as<R, any>;

 public:
  SHEAF_INLINE combiner(const R& r, detail::value_t<R>& total, std::int64_t index)
      : reducer_(&r), total_(&total), index_(index) {}

  template <class Item = detail::item_t<R>>
  SHEAF_INLINE combiner& combine(Item&& item) {
    using given = std::remove_cvref_t<Item>;
    // An int is the type of `1` and of arithmetic on narrower integers. These operators take it
    // as the built-in ones would.
    if constexpr (std::same_as<given, int> && detail::number<detail::item_t<R>> &&
                  (subtracts || is<product> || is<bit_and> || is<bit_or> || is<bit_xor>)) {
      detail::absorb(*reducer_, *total_, static_cast<detail::item_t<R>>(item), index_);
    } else {
      static_assert(detail::accepts<R, given>,
                    "sheaf: the combined item would narrow to the reducer's type, so widen the "
                    "reducer or cast the item.");
      detail::absorb(*reducer_, *total_, std::forward<Item>(item), index_);
    }
    return *this;
  }

  // clang-format off
  SHEAF_INLINE combiner& operator+=(const auto& item) requires adds { return combine(item); }
  SHEAF_INLINE combiner& operator-=(const auto& item) requires subtracts { return combine(negated(item)); }
  SHEAF_INLINE combiner& operator*=(const auto& item) requires is<product> { return combine(item); }
  SHEAF_INLINE combiner& operator&=(const auto& item) requires ands { return combine(item); }
  SHEAF_INLINE combiner& operator|=(const auto& item) requires ors { return combine(item); }
  SHEAF_INLINE combiner& operator^=(const auto& item) requires is<bit_xor> { return combine(item); }
  SHEAF_INLINE combiner& operator++() requires adds { return combine(true); }
  SHEAF_INLINE void operator++(int) requires adds { combine(true); }
  // clang-format on

  /// The combiner of one element of an array reducer.
  template <std::integral I>
    requires detail::array_reducer<R>
  SHEAF_INLINE auto operator[](I j) const {
    return combiner<typename R::element_reducer>(reducer_->element(),
                                                 (*total_)[static_cast<std::size_t>(j)], index_);
  }

  /// The combiner of part K of a fused reducer.
  template <std::size_t K>
    requires detail::fused<R>
  SHEAF_INLINE auto part() const {
    return combiner<std::tuple_element_t<K, typename R::part_types>>(std::get<K>(reducer_->parts),
                                                                     std::get<K>(*total_), index_);
  }

 private:
  // Negated in the sum's type, where an unsigned item has its true negative.
  template <class Item>
  SHEAF_INLINE static auto negated(const Item& item) {
    using total = detail::item_t<R>;
    if constexpr (!detail::accepts<R, Item>) {
      return -item;
    } else if constexpr (std::integral<total>) {
      return detail::multiply(static_cast<total>(item), static_cast<total>(-1));
    } else {
      return -static_cast<total>(item);
    }
  }

  const R* reducer_;
  detail::value_t<R>* total_;
  std::int64_t index_;
};

// A body written for a reducer also serves that reducer with other lanes.
template <class R, int Lanes>
class combiner<detail::relaned<R, Lanes>> : public combiner<R> {
 public:
  using combiner<R>::combiner;
};

}  // namespace sheaf
