// Working memory that costs no heap allocation once a thread has made a call of the same size.
#pragma once

#include <sheaf/reduce/reducer.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

namespace sheaf::detail {

inline constexpr std::size_t cache_line = 64;

/// Takes a block, aligned to `scratch_alignment`, from the calling thread's cache.
inline constexpr std::size_t scratch_alignment = 256;
void* acquire_scratch(std::size_t bytes);
void release_scratch(void* block, std::size_t bytes) noexcept;

/// Uninitialised room for `count` objects, inside this object if they fit `InlineBytes`.
template <class T, std::size_t InlineBytes = 0>
class scratch {
  static_assert(alignof(T) <= scratch_alignment,
                "sheaf: an accumulator may be aligned to at most 256 bytes.");

 public:
  explicit scratch(std::int64_t count)
      : bytes_(static_cast<std::size_t>(count) * sizeof(T)),
        data_(static_cast<T*>(bytes_ > InlineBytes ? acquire_scratch(bytes_) : inline_.data())) {}
  scratch(const scratch&) = delete;
  scratch& operator=(const scratch&) = delete;
  ~scratch() {
    if (bytes_ > InlineBytes) release_scratch(data_, bytes_);
  }

  T* data() const { return data_; }
  T& operator[](std::int64_t i) const { return data_[i]; }

 private:
  alignas(T) alignas(cache_line) std::array<std::byte, InlineBytes> inline_;
  std::size_t bytes_;
  T* data_;
};

/// An owning array of fixed length, in scratch memory.
template <class T>
class scratch_array {
 public:
  using value_type = T;

  scratch_array() = default;

  /// Elements that lie elsewhere, as on a device. Such an array must never be destroyed.
  SHEAF_INLINE scratch_array(T* borrowed, std::size_t count) : data_(borrowed), size_(count) {}

  /// Element i is `make(i)`.
  template <class Make>
  scratch_array(std::size_t count, const Make& make) : scratch_array() {
    capacity_ = count;
    data_ = static_cast<T*>(acquire_scratch(count * sizeof(T)));
    if constexpr (plain<T>) {
      for (std::size_t i = 0; i < count; ++i) ::new (static_cast<void*>(data_ + i)) T(make(i));
      size_ = count;
    } else {
      // Counted one by one, so that the destructor undoes as much as was made before a throw.
      for (; size_ < count; ++size_) ::new (static_cast<void*>(data_ + size_)) T(make(size_));
    }
  }
  scratch_array(const scratch_array& other)
      : scratch_array(other.size_, [&other](std::size_t i) { return other[i]; }) {}
  scratch_array(scratch_array&& other) noexcept { swap(other); }
  scratch_array& operator=(scratch_array other) noexcept {
    swap(other);
    return *this;
  }
  ~scratch_array() {
    if (data_ == nullptr) return;
    for (T& element : *this) element.~T();
    release_scratch(data_, capacity_ * sizeof(T));
  }

  SHEAF_INLINE T* data() const { return data_; }
  SHEAF_INLINE std::size_t size() const { return size_; }
  /// For a body that takes `T acc[]`, as in Kokkos.
  SHEAF_INLINE operator T*() & { return data_; }
  SHEAF_INLINE T* begin() const { return data_; }
  SHEAF_INLINE T* end() const { return data_ + size_; }
  template <std::integral I>
  SHEAF_INLINE T& operator[](I i) const {
    return data_[i];
  }

 private:
  void swap(scratch_array& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// Room for `count` of a reducer's values, ready to be assigned to.
template <class R, std::size_t InlineBytes = 0>
auto value_scratch(const R& r, std::int64_t count) {
  if constexpr (plain<value_t<R>>) {
    return scratch<value_t<R>, InlineBytes>(count);
  } else {
    return scratch_array<value_t<R>>(static_cast<std::size_t>(count),
                                     [&r](std::size_t) { return detail::identity(r); });
  }
}

template <class R, std::size_t InlineBytes = 0>
using value_scratch_t = decltype(value_scratch<R, InlineBytes>(std::declval<const R&>(), 0));

}  // namespace sheaf::detail
