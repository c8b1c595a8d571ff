// A program of its own, since it replaces operator new.
#include <cstdlib>
#include <new>

#include "support/support.hpp"

namespace {

std::atomic<int> allocations = 0;

[[gnu::noinline]] void* allocate(std::size_t bytes, std::size_t alignment) {
  ++allocations;
  void* block = std::aligned_alloc(alignment, ((bytes / alignment) + 1) * alignment);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void* operator new(std::size_t bytes) { return allocate(bytes, alignof(std::max_align_t)); }
void* operator new(std::size_t bytes, std::align_val_t to) {
  return allocate(bytes, static_cast<std::size_t>(to));
}
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::align_val_t) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t, std::align_val_t) noexcept {
  std::free(block);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace {

using namespace support;

TEST(Allocation, NoneOnceWarm) {
  const auto values = noisy<double>(300'000);
  std::vector<double> out(values.size());
  std::vector<double> bins(100);
  const auto read = [x = values.data()](int i) { return x[i]; };

  for (const int threads : {1, 2}) {
    const sheaf::cpu cpu{{.threads = threads}};
    for (const int n : {1000, 300'000}) {
      const sheaf::range all(n);
      const auto each_call = [&] {
        sheaf::parallel_for(cpu, all, [&](int i) { out[i] = read(i); });
        sheaf::parallel_reduce(cpu, all, sheaf::sum<double>{}, read, sheaf::into(out[0]));
        sheaf::parallel_reduce(
            cpu, all, sheaf::fuse(sheaf::moments<double>{}, sheaf::argmin<double>{}), read);
        sheaf::inclusive_scan(cpu, all, std::span(out.data(), n), sheaf::sum<double>{}, read);
        sheaf::parallel_reduce(
            cpu, all, sheaf::array_of(bins.size(), sheaf::sum<double>{}),
            [&](int i, std::span<double> acc) { acc[i % 100] += read(i); },
            sheaf::into(std::span(bins)));
        sheaf::parallel_reduce(cpu, sheaf::nd_range(n, 50), sheaf::sum<double>{},
                               [&](sheaf::nd_item<1> item) {
                                 if (item.group_id(0) % 20 == 0) item.barrier();
                                 return values[item.global_id(0)];
                               });
      };
      // A thread warms up when it first takes part, and when that is depends on timing. But any
      // allocation per call would spoil every round.
      int latest = -1;
      for (int round = 0; round < 10 && latest != 0; ++round) {
        const int before = allocations;
        for (int call = 0; call < 50; ++call) each_call();
        latest = allocations - before;
      }
      EXPECT_EQ(latest, 0) << n << " items on " << threads;
    }
  }
}

}  // namespace
