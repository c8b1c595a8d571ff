#pragma once

#include <sheaf/index/nd_range.hpp>
#include <sheaf/simt/thread.hpp>

#include <array>

namespace sheaf::detail {

/// Where an item of an nd_range stands. Linear ids are row-major.
template <int Dimensions>
class item_ids {
 public:
  SHEAF_INLINE item_ids(const thread& t, const nd_range<Dimensions>& space)
      : thread_(t), space_(&space) {
    // A GPU has fewer than 2^31 blocks, and divides narrow integers much faster.
    using group_number = std::conditional_t<compiling_for_gpu, std::uint32_t, std::uint64_t>;
    auto group = static_cast<group_number>(t.block);
    auto local = static_cast<std::uint32_t>(t.rank);
    for (int d = Dimensions - 1; d > 0; --d) {
      const auto groups = static_cast<group_number>(group_range(d));
      const auto locals = static_cast<std::uint32_t>(local_range(d));
      group_.data()[d] = static_cast<std::int64_t>(group % groups);
      local_.data()[d] = static_cast<int>(local % locals);
      group /= groups;
      local /= locals;
    }
    group_[0] = static_cast<std::int64_t>(group);
    local_[0] = static_cast<int>(local);
  }

  SHEAF_INLINE std::int64_t global_id(int d) const {
    return (group_id(d) * local_range(d)) + local_id(d);
  }
  SHEAF_INLINE int local_id(int d) const { return local_.data()[d]; }
  SHEAF_INLINE std::int64_t group_id(int d) const { return group_.data()[d]; }

  SHEAF_INLINE std::int64_t global_linear_id() const {
    std::int64_t id = 0;
    for (int d = 0; d < Dimensions; ++d) id = (id * global_range(d)) + global_id(d);
    return id;
  }
  SHEAF_INLINE int local_linear_id() const { return thread_.rank; }
  SHEAF_INLINE std::int64_t group_linear_id() const { return thread_.block; }

  SHEAF_INLINE std::int64_t global_range(int d) const { return space_->global_range(d); }
  SHEAF_INLINE int local_range(int d) const { return static_cast<int>(space_->local_range(d)); }
  SHEAF_INLINE std::int64_t group_range(int d) const { return space_->group_range(d); }
  SHEAF_INLINE int group_size() const { return thread_.size; }

  /// A warp is 32 items with consecutive local linear ids. A group's last one may be short.
  SHEAF_INLINE int lane() const { return thread_.lane(); }
  SHEAF_INLINE int warp() const { return thread_.warp(); }
  SHEAF_INLINE lane_mask warp_mask() const { return lane_mask{thread_.lanes()}; }

  /// The item that is `count` further along the last dimension.
  SHEAF_INLINE friend item_ids moved_along(item_ids ids, int count) {
    ids.thread_.rank += count;
    ids.local_[Dimensions - 1] += count;
    return ids;
  }

 protected:
  thread thread_;
  const nd_range<Dimensions>* space_;

 private:
  std::array<std::int64_t, Dimensions> group_;
  std::array<int, Dimensions> local_;
};

}  // namespace sheaf::detail
