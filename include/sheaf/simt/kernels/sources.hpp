// Where a kernel's values come from: a body, or an array, which can be read in wide loads.
#pragma once

#include <sheaf/simt/group/maybe.hpp>
#include <sheaf/simt/kernels/flat_space.hpp>
#include <sheaf/simt/kernels/tuning.hpp>

namespace sheaf::detail {

template <class Space, class Body>
struct body_source {
  static constexpr int widest = 1;

  SHEAF_INLINE std::int64_t size() const { return space.size(); }
  SHEAF_INLINE static bool aligned() { return true; }

  template <class R>
  SHEAF_INLINE value_t<R> value(const R& r, std::int64_t position) const {
    return space.value(r, body, position);
  }
  template <int Width, class R>
  SHEAF_INLINE std::array<value_t<R>, Width> values(const R& r, std::int64_t position) const {
    return {value(r, position)};
  }
  template <class R>
  SHEAF_INLINE void accumulate(const R& r, value_t<R>& total, std::int64_t position) const {
    space.accumulate(r, body, total, position);
  }

  flat_space<Space> space;
  Body body;
};

template <class T>
struct array_source {
  static constexpr int widest =
      std::is_arithmetic_v<T> ? lesser<int>(4, tuning::load_bytes / sizeof(T)) : 1;

  SHEAF_INLINE std::int64_t size() const { return count; }
  SHEAF_INLINE bool aligned() const {
    return widest == 1 || reinterpret_cast<std::uintptr_t>(data) % (widest * sizeof(T)) == 0;
  }

  template <class R>
  SHEAF_INLINE value_t<R> value(const R& r, std::int64_t position) const {
    return detail::lift(r, data[position], first_label + position);
  }

  /// In one load. The array must be aligned, and the position a multiple of `Width`.
  template <int Width, class R>
  SHEAF_INLINE std::array<value_t<R>, Width> values(const R& r, std::int64_t position) const {
    if constexpr (Width == 1) {
      return {value(r, position)};
    } else {
      struct alignas(Width * sizeof(T)) pack {
        std::array<T, Width> items;
      };
      const pack loaded = *reinterpret_cast<const pack*>(data + position);
      return make_array<Width>([&](int k) {
        return detail::lift(r, loaded.items.data()[k], first_label + position + k);
      });
    }
  }

  template <class R>
  SHEAF_INLINE void accumulate(const R& r, value_t<R>& total, std::int64_t position) const {
    detail::absorb(r, total, data[position], first_label + position);
  }

  const T* data;
  std::int64_t count;
  std::int64_t first_label = 0;
};

}  // namespace sheaf::detail
