// Cheap, rough time, which only steers scheduling.
#pragma once

#include <chrono>
#include <cstdint>
#include <thread>

namespace sheaf::detail {

inline std::int64_t rough_nanoseconds() {
#if defined(__x86_64__)
  // Half the cost of steady_clock. Counters run at 2 to 4 GHz, and 2.67 is near enough to all.
  return static_cast<std::int64_t>((__builtin_ia32_rdtsc() >> 3) * 3);
#else
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
#endif
}

/// Waits for another thread: spins at first, then offers the core, and at last sleeps.
class backoff {
 public:
  /// With more threads than cores, spinning only delays the thread that is waited for.
  explicit backoff(bool crowded) : spin_(crowded ? 0 : 20'000) {}

  /// Waits a moment, and returns the nanoseconds waited so far.
  std::int64_t pause() {
    const std::int64_t now = rough_nanoseconds();
    if (start_ == 0) start_ = now;
    const std::int64_t waited = now - start_;
    if (waited < spin_) {
#if defined(__x86_64__)
      __builtin_ia32_pause();
#endif
    } else if (waited < 2'000'000) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
    return waited;
  }

 private:
  std::int64_t spin_;
  std::int64_t start_ = 0;
};

}  // namespace sheaf::detail
