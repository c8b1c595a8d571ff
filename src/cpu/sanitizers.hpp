// What the sanitizers must be told about threads and fibers. The functions are weak, so they are
// there exactly if the program has that sanitizer, however this library was built.
#pragma once

#include <cstddef>

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom,
                                                  std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** old_bottom,
                                                   std::size_t* old_size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* begin, std::size_t size);
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void* __tsan_create_fiber(unsigned flags);
[[gnu::weak]] void __tsan_destroy_fiber(void* fiber);
[[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);
[[gnu::weak]] void __tsan_acquire(void* token);
[[gnu::weak]] void __tsan_release(void* token);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace sheaf::detail {

/// Shows ThreadSanitizer an order that users' code may rely on, which it can't see in this library.
/// It sees no other between simulated threads, so what a barrier doesn't order is a race.
class ordering {
 public:
  static bool watched() { return __tsan_acquire != nullptr; }
  void release() {
    if (watched()) __tsan_release(this);
  }
  void acquire() {
    if (watched()) __tsan_acquire(this);
  }
};

}  // namespace sheaf::detail
