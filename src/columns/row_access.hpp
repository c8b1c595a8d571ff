// How loaders find a vector's rows in buffers that needn't be aligned.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace sheaf::detail {

struct consecutive {
  std::int64_t operator()(int j) const { return first + j; }
  std::int64_t first;
};

struct scattered {
  std::int64_t operator()(int j) const { return first + picked[j]; }
  std::int64_t first;
  const std::int64_t* picked;
};

template <class T>
T read(const void* base, std::ptrdiff_t bytes) {
  T value;
  std::memcpy(&value, static_cast<const std::byte*>(base) + bytes, sizeof value);
  return value;
}

}  // namespace sheaf::detail
