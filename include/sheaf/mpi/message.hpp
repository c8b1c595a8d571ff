// The bytes that ranks send each other.
#pragma once

#include <sheaf/reduce/scratch.hpp>
#include <sheaf/reduce/tree.hpp>

#include <cstring>
#include <string_view>

namespace sheaf::detail::across {

/// A growing array in scratch memory, so that a warm call allocates nothing.
class message {
 public:
  message() = default;
  message(message&& other) noexcept { swap(other); }
  message& operator=(message other) noexcept {
    swap(other);
    return *this;
  }
  ~message() {
    if (data_ != nullptr) release_scratch(data_, capacity_);
  }

  char* data() const { return data_; }
  std::size_t size() const { return size_; }
  std::string_view view() const { return {data_, size_}; }

  /// New bytes are undefined.
  void resize(std::size_t size) {
    if (size > capacity_) reserve(size);
    size_ = size;
  }

  void append(const void* bytes, std::size_t count) {
    if (count == 0) return;
    resize(size_ + count);
    std::memcpy(data_ + (size_ - count), bytes, count);
  }
  template <plain T>
  void put(const T& value) {
    append(&value, sizeof value);
  }

 private:
  void reserve(std::size_t size);
  void swap(message& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  char* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

[[noreturn]] void refuse_short_message();

/// Takes `count` bytes off the front.
inline const char* take_bytes(std::string_view& bytes, std::size_t count) {
  if (count > bytes.size()) refuse_short_message();
  const char* const taken = bytes.data();
  bytes.remove_prefix(count);
  return taken;
}

/// The bytes may be unaligned, and `T` needs no default constructor.
template <plain T>
SHEAF_ALWAYS_INLINE inline T load(const char* bytes) {
  alignas(T) std::array<std::byte, sizeof(T)> room;
  std::memcpy(room.data(), bytes, sizeof(T));
  return *std::launder(reinterpret_cast<T*>(room.data()));
}

template <plain T>
T take(std::string_view& bytes) {
  return load<T>(take_bytes(bytes, sizeof(T)));
}

/// Out of line, since g++ makes a slow string instruction of a copy that it knows to be short.
void take_copy(std::string_view& bytes, void* out, std::size_t count);

template <plain T>
void take_array(std::string_view& bytes, T* out, std::size_t count) {
  take_copy(bytes, static_cast<void*>(out), count * sizeof(T));
}

}  // namespace sheaf::detail::across
