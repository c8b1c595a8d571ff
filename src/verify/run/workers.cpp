#include "workers.hpp"

#include <sheaf/cpu/cpu.hpp>
#include <sheaf/cpu/float_mode.hpp>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "../reference/mpfr.hpp"

namespace sheaf::verify {

void share(std::uint64_t count, const std::function<void(const index_source&)>& work) {
  std::atomic<std::uint64_t> next = 0;
  const auto run = [&] {
    const detail::default_float_mode mode;
    try {
      work([&](std::uint64_t& index) { return (index = next++) < count; });
    } catch (...) {
      next = count;
      release_exact_caches();
      throw;
    }
    release_exact_caches();
  };
  // One of them is mostly waiting for the device, which a pool with a thread for each core can't
  // allow for. Each has its own arrays, so the cap bounds the memory.
  const int cores = cpu{}.threads();
  const auto threads = std::min<std::uint64_t>(cores > 1 ? std::min(cores + 1, 16) : 1, count);
  std::vector<std::future<void>> others(threads > 0 ? threads - 1 : 0);
  for (std::future<void>& other : others) other = std::async(std::launch::async, run);
  run();
  for (std::future<void>& other : others) other.get();
}

}  // namespace sheaf::verify
