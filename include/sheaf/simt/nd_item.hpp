#pragma once

#include <sheaf/simt/atomic.hpp>
#include <sheaf/simt/cpu/collectives.hpp>
#include <sheaf/simt/group/reduce.hpp>
#include <sheaf/simt/group/scan.hpp>
#include <sheaf/simt/item_ids.hpp>
#include <sheaf/simt/kernels/flat_space.hpp>
#include <sheaf/simt/scratch_span.hpp>

namespace sheaf {
namespace detail {

template <class R, class Item = value_t<R>>
constexpr bool check_group_reducer() {
  if constexpr (check_reducer<R>()) {
    constexpr bool small = !large<R> && !mixed_lanes<R>;
    static_assert(small,
                  "sheaf: within a group, a reducer needs a trivially copyable value of at most "
                  "128 bytes or 4 array elements, and one lane count for all its parts.");
    static_assert(accepts<R, Item>,
                  "sheaf: the item would narrow, or does not convert, to the reducer's type.");
    return small && accepts<R, Item>;
  } else {
    return false;
  }
}

}  // namespace detail

/// One item of an nd_range, and its means to work with its group. All items of a group must make
/// the same calls of `barrier`, `broadcast`, `reduce`, the scans and the nested loops, each of
/// which is a barrier too.
template <int Dimensions>
class nd_item : public detail::item_ids<Dimensions> {
  using ids = detail::item_ids<Dimensions>;
  using line = detail::source_line;
  using ids::thread_;

 public:
  SHEAF_INLINE explicit nd_item(const ids& place) : ids(place) {}

  /// Waits for the group, whose earlier writes are then visible.
  SHEAF_INLINE void barrier(line at = line()) const { thread_.barrier(at); }

  template <class T>
  SHEAF_INLINE scratch_span<T> scratch(scratch_slot<T> slot) const {
    if (slot.count > 0) {
      detail::primitives::check_index(
          thread_.host, "scratch overrun: a slot of another nd_range ends at byte",
          slot.offset + (slot.count * static_cast<std::int64_t>(sizeof(T))) - 1,
          this->space_->scratch_bytes());
    }
    return {thread_.host, reinterpret_cast<T*>(thread_.scratch + slot.offset), slot.count};
  }

  template <class T>
  SHEAF_INLINE auto atomic(T& target) const {
    return sheaf::atomic(target);
  }

  /// The value of the item with that local linear id, which must be the same for all.
  template <detail::plain T>
  SHEAF_INLINE T broadcast(const T& value, int source = 0, line at = line()) const {
    detail::primitives::check_index(thread_.host, "broadcast from item", source, thread_.size);
    if constexpr (!detail::compiling_for_gpu) {
      if (on_cpu()) return detail::broadcast_on_cpu(thread_, value, source, at);
    }
    return detail::from_thread<detail::most_group_size>(thread_, value, source, at);
  }

  /// Gives every item the bits of `sheaf::reduce` over the group's items.
  template <class Item, class R>
  SHEAF_INLINE auto reduce(const Item& item, const R& r, line at = line()) const {
    if constexpr (detail::check_group_reducer<R, Item>()) {
      auto own = detail::lift(r, item, thread_.rank);
      if constexpr (!detail::compiling_for_gpu) {
        if (on_cpu()) return detail::finish(r, detail::reduce_on_cpu(thread_, r, own, at));
      }
      detail::join_block(thread_, r, own, detail::common_lanes<R>, at);
      return detail::finish(r, broadcast(own, 0, at));
    } else {
      return detail::ill_formed{};
    }
  }

  /// This item's element of `sheaf::inclusive_scan` over the group's items.
  template <class Item, class R>
  SHEAF_INLINE auto inclusive_scan(const Item& item, const R& r, line at = line()) const {
    return scan<detail::scan_kind::inclusive>(item, r, at);
  }
  template <class Item, class R>
  SHEAF_INLINE auto exclusive_scan(const Item& item, const R& r, line at = line()) const {
    return scan<detail::scan_kind::exclusive>(item, r, at);
  }

  /// Runs the body once for each index, on any items of the group, between two barriers.
  template <class Index, class Body>
  SHEAF_INLINE void parallel_for(const range<Index>& inner, const Body& body,
                                 line at = line()) const {
    detail::check_indices("sheaf::nd_item: for the inner body's parameter, index", inner,
                          detail::body_indices<Body, range<Index>>{});
    if constexpr (!detail::compiling_for_gpu) {
      if (on_cpu()) return detail::nested_loop_on_cpu(thread_, inner, body, at);
    }
    barrier(at);
    const detail::flat_space space(inner);
    for (std::int64_t i = thread_.rank; i < inner.size(); i += thread_.size) space.call(body, i);
    barrier(at);
  }

  /// The same with a reduction. Every item gets the bits of `sheaf::parallel_reduce`, whatever the
  /// group size.
  template <class Index, class R, class Body>
  SHEAF_INLINE auto parallel_reduce(const range<Index>& inner, const R& r, const Body& body,
                                    line at = line()) const {
    constexpr bool well_formed =
        detail::check_group_reducer<R>() &&
        detail::check_body<R, Body>(detail::body_indices<Body, range<Index>>{});
    if constexpr (well_formed) {
      detail::check_indices("sheaf::nd_item: for the inner body's parameter, index", inner,
                            detail::body_indices<Body, range<Index>>{});
      if constexpr (!detail::compiling_for_gpu) {
        if (on_cpu()) {
          return detail::finish(r, detail::nested_reduce_on_cpu(thread_, inner, r, body, at));
        }
      }
      barrier(at);
      const detail::flat_space space(inner);
      const auto item = [&](std::int64_t i) { return space.value(r, body, i); };
      return detail::finish(
          r, broadcast(detail::reduce_in_block(thread_, r, inner.size(), item, at), 0, at));
    } else {
      return detail::ill_formed{};
    }
  }

  // Exactly the lanes in `mask` must make each of these calls, with that same mask.

  /// The lanes that voted true.
  SHEAF_INLINE lane_mask ballot(bool vote, std::uint32_t mask = full_warp) const {
    return detail::warp_vote(mask & thread_.lanes(), vote);
  }

  /// The value of `source_lane`, which must be in the mask.
  template <detail::plain T>
  SHEAF_INLINE T shuffle(const T& value, int source_lane, std::uint32_t mask = full_warp) const {
    return detail::from_lane(thread_, mask & thread_.lanes(), value, source_lane);
  }

  /// The value of the lane `distance` higher, or this one's own if that isn't in the mask.
  template <detail::plain T>
  SHEAF_INLINE T shuffle_down(const T& value, int distance, std::uint32_t mask = full_warp) const {
    const auto source = static_cast<unsigned>(this->lane() + distance);
    const bool there = source < warp_size && (((mask & thread_.lanes()) >> source) & 1U) != 0;
    return shuffle(value, there ? static_cast<int>(source) : this->lane(), mask);
  }

  /// Waits for those lanes, whose earlier writes are then visible.
  SHEAF_INLINE void warp_barrier(std::uint32_t mask = full_warp) const {
    detail::primitives::warp_barrier(thread_.host, mask & thread_.lanes());
  }

 private:
  SHEAF_INLINE bool on_cpu() const { return thread_.exchange == nullptr; }

  template <detail::scan_kind Kind, class Item, class R>
  SHEAF_INLINE auto scan(const Item& item, const R& r, line at) const {
    if constexpr (detail::check_group_reducer<R, Item>()) {
      const auto own = detail::lift(r, item, thread_.rank);
      if constexpr (!detail::compiling_for_gpu) {
        if (on_cpu()) return detail::finish(r, detail::scan_on_cpu<Kind>(thread_, r, own, at));
      }
      const int count = thread_.rank + (Kind == detail::scan_kind::inclusive ? 1 : 0);
      return detail::finish(r, detail::prefix_in_block(thread_, r, own, count, at));
    } else {
      return detail::ill_formed{};
    }
  }
};

namespace detail {

/// The value of an item of a reduction over an nd_range.
template <int Dimensions, class R, class Body>
SHEAF_INLINE value_t<R> value_of(const R& r, const Body& body, const nd_item<Dimensions>& item) {
  using adapter = reduction_body<R, Body, index_list<nd_item<Dimensions>>>;
  const std::int64_t id = item.global_linear_id();
  return detail::lift(r, adapter::item(r, body, id, item), id);
}

template <int Dimensions>
launch_shape shape_of(const char* operation, const nd_range<Dimensions>& space) {
  if (space.group_size() > most_group_size) {
    refuse(operation, ": a group of ", space.group_size(), " items is too large: the limit is ",
           most_group_size);
  }
  return {space.group_count(), static_cast<int>(space.group_size()), space.scratch_bytes()};
}

}  // namespace detail
}  // namespace sheaf
