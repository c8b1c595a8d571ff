#pragma once

#include <sheaf/index/md_range.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace sheaf {

template <int Dimensions>
class nd_item;

/// Names an array in each group's scratch memory. `nd_item::scratch` opens it.
template <class T>
struct scratch_slot {
  std::int64_t offset;
  std::int64_t count;
};

/// A box of 1 to 3 dimensions, cut into equal groups whose items can work together. Items are
/// numbered row-major, in the box and in a group. Throws std::invalid_argument unless each group
/// extent is positive and divides the global one.
template <int Dimensions>
class nd_range {
  static_assert(Dimensions >= 1 && Dimensions <= 3, "sheaf: an nd_range has 1 to 3 dimensions.");

 public:
  using index_type = nd_item<Dimensions>;
  /// The arguments that a body takes.
  static constexpr int rank = 1;
  static constexpr int dimensions = Dimensions;

  nd_range(detail::coordinate global, detail::coordinate local)
    requires(Dimensions == 1)
  {
    add_axis(0, global.value, local.value);
  }

  // NOLINTBEGIN(modernize-avoid-c-arrays): only a C array deduces its length from a braced list.
  /// `nd_range({rows, columns}, {4, 32})`.
  template <std::size_t N>
    requires(N > 1)
  nd_range(const detail::coordinate (&global)[N], const detail::coordinate (&local)[N]) {
    static_assert(N == Dimensions, "sheaf: an nd_range needs one extent per dimension.");
    for (std::size_t d = 0; d < N; ++d) add_axis(d, global[d].value, local[d].value);
  }
  // NOLINTEND(modernize-avoid-c-arrays)

  /// Gives each group `count` more elements of scratch memory, which start with no defined value.
  template <class T>
  [[nodiscard]] scratch_slot<T> add_scratch(detail::integer auto count) {
    static_assert(std::is_trivially_copy_constructible_v<T> &&
                      std::is_trivially_destructible_v<T> && alignof(T) <= most_scratch_alignment,
                  "sheaf: scratch holds trivially copyable types, aligned to at most 128 bytes.");
    constexpr auto size = static_cast<std::int64_t>(sizeof(T));
    constexpr auto alignment = static_cast<std::int64_t>(alignof(T));
    const auto wanted = detail::checked<std::int64_t>("sheaf::nd_range: scratch count", count);
    const std::int64_t offset = (scratch_bytes_ + alignment - 1) & -alignment;
    if (wanted < 0 || wanted > (most_scratch_bytes - offset) / size) {
      detail::refuse("sheaf::nd_range: scratch for ", wanted, " elements of ", size,
                     " bytes is negative, or too large for a group's ", most_scratch_bytes,
                     " bytes");
    }
    scratch_bytes_ = offset + (wanted * size);
    return {offset, wanted};
  }

  SHEAF_FN std::int64_t global_range(int d) const { return group_range(d) * local_range(d); }
  SHEAF_FN std::int64_t local_range(int d) const { return local_[static_cast<std::size_t>(d)]; }
  SHEAF_FN std::int64_t group_range(int d) const { return groups_[static_cast<std::size_t>(d)]; }
  SHEAF_FN std::int64_t size() const { return group_count_ * group_size_; }
  SHEAF_FN bool empty() const { return group_count_ == 0; }
  SHEAF_FN std::int64_t group_size() const { return group_size_; }
  SHEAF_FN std::int64_t group_count() const { return group_count_; }
  SHEAF_FN std::int64_t scratch_bytes() const { return scratch_bytes_; }

  static constexpr std::int64_t most_scratch_bytes = std::int64_t{64} << 20;
  static constexpr std::size_t most_scratch_alignment = 128;

 private:
  void add_axis(std::size_t d, std::int64_t global, std::int64_t local) {
    if (global < 0 || local < 1) {
      detail::refuse("sheaf::nd_range: the global size ", global,
                     " must be 0 or more, and the group size ", local, " must be 1 or more");
    }
    if (global % local != 0) {
      detail::refuse("sheaf::nd_range: the group size ", local, " does not divide the global size ",
                     global);
    }
    if (local > INT64_MAX / group_size_ || (size() > 0 && global > INT64_MAX / size())) {
      detail::refuse("sheaf::nd_range: the item count overflows int64_t at the extent ", global);
    }
    local_[d] = local;
    groups_[d] = global / local;
    group_size_ *= local;
    group_count_ *= groups_[d];
  }

  std::array<std::int64_t, static_cast<std::size_t>(Dimensions)> local_{};
  std::array<std::int64_t, static_cast<std::size_t>(Dimensions)> groups_{};
  std::int64_t group_size_ = 1;
  std::int64_t group_count_ = 1;
  std::int64_t scratch_bytes_ = 0;
};

nd_range(detail::coordinate, detail::coordinate) -> nd_range<1>;
// NOLINTBEGIN(modernize-avoid-c-arrays)
template <std::size_t N>
  requires(N > 1)
nd_range(const detail::coordinate (&)[N], const detail::coordinate (&)[N])
    -> nd_range<static_cast<int>(N)>;
// NOLINTEND(modernize-avoid-c-arrays)

namespace detail {

template <class T>
inline constexpr bool is_nd_range = false;
template <int Dimensions>
inline constexpr bool is_nd_range<nd_range<Dimensions>> = true;

/// The fewest consecutive groups whose items, together, are consecutive too.
template <int Dimensions>
SHEAF_INLINE std::int64_t groups_per_slab(const nd_range<Dimensions>& space) {
  std::int64_t groups = 1;
  bool thick = false;
  for (int d = 0; d < Dimensions; ++d) {
    if (thick) groups *= space.group_range(d);
    thick = thick || space.local_range(d) > 1;
  }
  return groups;
}

}  // namespace detail

template <class T>
concept index_space = detail::is_range<T> || detail::is_md_range<T> || detail::is_nd_range<T>;

}  // namespace sheaf
