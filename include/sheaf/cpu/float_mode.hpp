#pragma once

#include <cstdint>

namespace sheaf::detail {

/// Rounds to nearest and keeps subnormals on this thread while it lives, then restores the
/// thread's own mode. Exception flags and traps are left alone.
class default_float_mode {
 public:
  default_float_mode() noexcept;
  default_float_mode(const default_float_mode&) = delete;
  default_float_mode& operator=(const default_float_mode&) = delete;
  ~default_float_mode();

 private:
  std::uint64_t saved_;
};

/// Compilers take arithmetic for pure and may move it across a change of mode. This keeps all
/// that reads or makes the object on its own side of this point.
template <class T>
void pin(const T& object) {
  asm volatile("" : : "r"(&object) : "memory");
}

}  // namespace sheaf::detail
