// Ranges that the threads of a grid, a block or a warp share: each thread takes every k-th item.
#pragma once

#include <sheaf/index/grid.hpp>
#include <sheaf/index/range.hpp>

#include <cstdint>
#include <type_traits>

namespace sheaf {

/// An index, and the lanes of this warp that have one in the same pass of the loop.
template <class Index>
struct masked_index {
  Index index;
  lane_mask mask;
};

namespace detail {

template <class Index, bool Masked>
class stride_range {
  /// An index, with its bits flipped if the range runs down, so that keys always rise.
  using key = std::common_type_t<Index, int>;
  using offset = std::make_unsigned_t<key>;

 public:
  struct sentinel {};

  class iterator {
   public:
    using value_type = std::conditional_t<Masked, masked_index<Index>, Index>;
    using difference_type = std::int64_t;

    SHEAF_INLINE value_type operator*() const {
      const auto index = static_cast<Index>(at_ ^ flip_);
      if constexpr (Masked) {
        return {index, mask_};
      } else {
        return index;
      }
    }
    SHEAF_INLINE iterator& operator++() {
      // Compared before the jump, which may overflow.
      arrive(at_ < limit_);
      at_ = after(at_, jump_);
      return *this;
    }
    SHEAF_INLINE void operator++(int) { ++*this; }
    SHEAF_INLINE bool operator==(sentinel) const { return !inside_; }

   private:
    friend stride_range;

    // Lanes that are about to leave vote too, so the others never wait for them again.
    SHEAF_INLINE void arrive(bool inside) {
      inside_ = inside;
      if constexpr (Masked) mask_ = warp_vote(mask_, inside);
    }

    key flip_;
    key at_;
    key limit_;
    offset jump_;
    lane_mask mask_;
    bool inside_;
  };

  /// The items of `range(begin, end, step)` that fall to thread `rank` of `threads`. It never
  /// counts them, because a GPU divides in software.
  SHEAF_INLINE stride_range(std::uint64_t rank, std::uint64_t threads, Index begin, Index end,
                            std::int64_t step, lane_mask mask) {
    const span_of span(begin, end, step);
    const auto distance = static_cast<offset>(span.distance);
    const offset own = saturated(rank, span.stride);
    start_.flip_ = static_cast<key>(step > 0 ? 0 : -1);
    const key first = begin ^ start_.flip_;
    start_.at_ = after(first, own);
    start_.jump_ = saturated(threads, span.stride);
    start_.limit_ = after(first, distance > start_.jump_ ? distance - start_.jump_ : 0);
    start_.mask_ = mask;
    start_.inside_ = own < distance;
  }

  SHEAF_INLINE iterator begin() const {
    iterator first = start_;
    first.arrive(first.inside_);
    return first;
  }
  SHEAF_INLINE sentinel end() const { return {}; }

 private:
  SHEAF_INLINE static key after(key from, offset distance) {
    return static_cast<key>(static_cast<offset>(from) + distance);
  }

  SHEAF_INLINE static offset saturated(std::uint64_t a, std::uint64_t b) {
    constexpr offset most = ~offset{};
    const __uint128_t product = __uint128_t{a} * b;
    return product > most ? most : static_cast<offset>(product);
  }

  iterator start_;
};

/// Which of how many threads the caller is.
struct share {
  std::uint64_t rank;
  std::uint64_t threads;
};

template <class Begin, class End, class Step, std::same_as<lane_mask>... Mask>
  requires(sizeof...(Mask) <= 1 && !std::same_as<End, lane_mask> && !std::same_as<Step, lane_mask>)
SHEAF_INLINE auto stride(share own, Begin begin, End end, Step step, Mask... mask) {
  using index = common_index<Begin, End>;
  return stride_range < index,
         sizeof...(Mask) == 1 > (own.rank, own.threads,
                                 checked<index>("sheaf::range: begin", begin),
                                 checked<index>("sheaf::range: end", end),
                                 checked<std::int64_t>("sheaf::range: step", step),
                                 lane_mask{(std::uint32_t{full_warp} & ... & mask)});
}

template <class Begin, class End, std::same_as<lane_mask>... Mask>
  requires(!std::same_as<End, lane_mask>)
SHEAF_INLINE auto stride(share own, Begin begin, End end, Mask... mask) {
  return detail::stride(own, begin, end, 1, mask...);
}

template <class Size, std::same_as<lane_mask>... Mask>
SHEAF_INLINE auto stride(share own, Size size, Mask... mask) {
  return detail::stride(own, index_of<Size>{}, size, 1, mask...);
}

}  // namespace detail

/// This thread's share of `range(size)`, `range(begin, end)` or `range(begin, end, step)`, among
/// all threads along x of the grid. With a `lane_mask` as the last argument it yields a
/// `masked_index`, and every lane in that mask must run the loop to its end.
template <class... Arguments>
SHEAF_INLINE auto grid_stride_range(Arguments... arguments) {
  const detail::grid_position at = detail::this_position();
  const std::uint64_t threads = at.threads;
  return detail::stride({(at.block * threads) + at.thread, at.blocks * threads}, arguments...);
}

/// The same among the threads of this block.
template <class... Arguments>
SHEAF_INLINE auto block_stride_range(Arguments... arguments) {
  const detail::grid_position at = detail::this_position();
  return detail::stride({at.thread, at.threads}, arguments...);
}

/// The same among the threads of this warp.
template <class... Arguments>
SHEAF_INLINE auto warp_stride_range(Arguments... arguments) {
  const detail::grid_position at = detail::this_position();
  const auto lanes = static_cast<std::uint32_t>(
      detail::warp_threads(static_cast<int>(at.thread), static_cast<int>(at.threads)));
  return detail::stride({at.thread % warp_size, lanes}, arguments...);
}

}  // namespace sheaf
