// A kernel is a struct with `most_threads` and a call operator that takes the thread.
#pragma once

#include <sheaf/simt/kernels/flat_space.hpp>
#include <sheaf/simt/kernels/tuning.hpp>
#include <sheaf/simt/nd_item.hpp>

namespace sheaf::detail {

template <class Space, class Body>
struct loop_kernel {
  static constexpr int most_threads = tuning::block_threads;

  launch_shape shape() const {
    // Enough blocks for the hardware to balance uneven items.
    constexpr std::int64_t most_blocks = 64 * tuning::plenty_of_blocks;
    return {lesser(ceil_div(space.size(), most_threads), most_blocks), most_threads};
  }

  SHEAF_INLINE void operator()(const thread& t) const {
    SHEAF_NO_UNROLL  // It would start with a 64-bit division.
        for (std::int64_t i = (t.block * most_threads) + t.rank; i < space.size(); i += threads) {
      space.call(body, i);
    }
  }

  flat_space<Space> space;
  Body body;
  std::int64_t threads = shape().blocks * most_threads;
};

template <int Dimensions, class Body>
struct group_kernel {
  static constexpr int most_threads = most_group_size;

  SHEAF_INLINE void operator()(const thread& t) const {
    static_cast<void>(call_body(body, nd_item<Dimensions>({t, space})));
  }

  nd_range<Dimensions> space;
  Body body;
};

}  // namespace sheaf::detail
