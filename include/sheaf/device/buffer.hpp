#pragma once

#include <sheaf/cpu/cpu.hpp>
#include <sheaf/device/queue.hpp>
#include <sheaf/reduce/executor.hpp>

#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <utility>

namespace sheaf {
namespace detail {

enum class access : std::uint8_t { read, write, read_write };

/// The copies of one array, and which of them are up to date.
class mirrored_bytes {
 public:
  static constexpr std::size_t alignment = 256;

  mirrored_bytes() = default;
  mirrored_bytes(std::int64_t count, std::size_t element_bytes, std::size_t element_alignment);
  mirrored_bytes(mirrored_bytes&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  mirrored_bytes& operator=(mirrored_bytes other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~mirrored_bytes();

  std::size_t count() const;
  /// On the host if `where` is null.
  void* open(const queue_handle* where, access how) const;

 private:
  struct state;
  state* state_ = nullptr;
};

}  // namespace detail

/// An array that follows the work from one executor to another. Ask for a span before each use:
/// that is how the buffer learns which copy is the newest. A span's address stays the same for the
/// buffer's life. Threads may read one buffer at once.
template <class T>
class buffer {
  static_assert(detail::plain<T> && !std::is_const_v<T> &&
                    alignof(T) <= detail::mirrored_bytes::alignment,
                "sheaf: a buffer holds trivially copyable values that are not const.");

 public:
  using value_type = T;

  buffer() = default;

  /// `count` elements with no defined value.
  explicit buffer(detail::integer auto count)
      : bytes_(detail::checked<std::int64_t>("sheaf::buffer: size", count), sizeof(T), alignof(T)) {
  }

  buffer(detail::integer auto count, const T& value) : buffer(count) {
    for (T& element : open(nullptr, detail::access::write)) ::new (&element) T(value);
  }

  /// A copy of values on the host.
  explicit buffer(std::span<const T> values) : buffer(values.size()) {
    T* next = open(nullptr, detail::access::write).data();
    for (const T& value : values) ::new (next++) T(value);
  }

  std::size_t size() const { return bytes_.count(); }

  /// The contents where `on` runs, copied there only if that copy is stale.
  template <executor E>
  std::span<const T> read(const E& on) const {
    return open(place_of(on), detail::access::read);
  }

  /// The same, to be changed: all other copies become stale.
  template <executor E>
  std::span<T> read_write(const E& on) {
    return open(place_of(on), detail::access::read_write);
  }

  /// Room for new contents. The old ones are discarded, and nothing is copied.
  template <executor E>
  std::span<T> write(const E& on) {
    return open(place_of(on), detail::access::write);
  }

 private:
  static const detail::queue_handle* place_of(const cpu&) { return nullptr; }
  static const detail::queue_handle* place_of(const auto& device) { return &device.queue(); }

  std::span<T> open(const detail::queue_handle* where, detail::access how) const {
    return {static_cast<T*>(bytes_.open(where, how)), size()};
  }

  detail::mirrored_bytes bytes_;
};

template <detail::contiguous Values>
buffer(const Values&)
    -> buffer<typename decltype(std::span(std::declval<const Values&>()))::value_type>;

}  // namespace sheaf
