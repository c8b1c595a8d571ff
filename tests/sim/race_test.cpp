// Built with ThreadSanitizer, to which each simulated thread is a thread of its own.
#include <support/backends.hpp>

namespace {

using namespace support;
using item = sheaf::nd_item<1>;

/// Each thread reads what its neighbour wrote, with only `between` to order the two.
template <class Between>
[[noreturn]] void pass_to_neighbours(Between between) {
  sheaf::nd_range<1> space(8 * 64, 64);
  const auto slot = space.add_scratch<int>(64);
  const int total = sheaf::parallel_reduce(sheaf::sim{}, space, sheaf::sum<int>{}, [=](item it) {
    it.barrier();
    it.scratch(slot)[it.local_id(0)] = 1;
    between(it);
    return it.scratch(slot)[it.local_id(0) ^ 1];
  });
  std::exit(total == 8 * 64 ? 0 : 1);  // NOLINT(concurrency-mt-unsafe)
}

class RaceDeathTest : public testing::Test {
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

constexpr const char* race = "ThreadSanitizer: data race";

TEST_F(RaceDeathTest, AMissingBarrierIsARace) {
  EXPECT_DEATH(pass_to_neighbours([](item) {}), race);
}

TEST_F(RaceDeathTest, AShuffleOrdersNoMemory) {
  EXPECT_DEATH(pass_to_neighbours([](item it) { it.shuffle(0, 0); }), race);
}

TEST_F(RaceDeathTest, BarriersOrderMemory) {
  EXPECT_EXIT(pass_to_neighbours([](item it) { it.barrier(); }), testing::ExitedWithCode(0), "^$");
  EXPECT_EXIT(pass_to_neighbours([](item it) { it.warp_barrier(); }), testing::ExitedWithCode(0),
              "^$");
}

TEST_F(RaceDeathTest, BlocksAreNotOrdered) {
  const auto collide = [] {
    const sheaf::sim sim;
    sheaf::buffer<int> shared(1);
    const std::span<int> there = shared.write(sim);
    sheaf::parallel_for(sim, sheaf::nd_range(2, 1), [=](item) { there[0] = 1; });
    std::exit(0);  // NOLINT(concurrency-mt-unsafe)
  };
  EXPECT_DEATH(collide(), race);
}

// A race makes the whole program fail.
TEST(Race, IsAbsentFromSheafsOwnKernels) {
  const sheaf::sim sim;
  const sheaf::sum<int> sum;
  std::vector<int> ones(13'000, 1);
  EXPECT_EQ(sheaf::reduce(sim, ones, sum), 13'000);
  const auto one = [](int) { return 1.0F; };
  EXPECT_EQ(sheaf::parallel_reduce(sim, sheaf::range(9000), sheaf::sum<float>{}, one), 9000);

  sheaf::buffer<int> data(ones);
  const std::span<int> there = data.read_write(sim);
  sheaf::inclusive_scan(sim, there, there, sum);
  EXPECT_EQ(contents(data), counting(13'000, 1));
  int total = 5;
  sheaf::exclusive_scan(sim, ones, ones, sum, sheaf::onto(total));
  EXPECT_EQ(total, 13'005);

  const auto together = [=](item it) {
    const int inner = it.parallel_reduce(sheaf::range(3), sum, [](int) { return 1; });
    return static_cast<float>(it.exclusive_scan(1, sum) + it.reduce(1, sum) + inner);
  };
  EXPECT_EQ(
      sheaf::parallel_reduce(sim, sheaf::nd_range(49 * 50, 49), sheaf::sum<float>{}, together),
      49 * 50 * (24 + 49 + 3));

  const auto bins = sheaf::array_of(5, sheaf::sum<double>{});
  const auto count = [](item it, std::span<double> acc) { ++acc[it.global_id(0) % 5]; };
  EXPECT_THAT(sheaf::parallel_reduce(sim, sheaf::nd_range(350, 7), bins, count), testing::Each(70));
}

TEST(Race, IsAbsentFromCallsOnRealThreads) {
  const sheaf::cpu cpu{{.threads = 3}};
  std::vector<double> values(200'000);
  std::vector<double> bins(10);
  for (int round = 1; round <= 3; ++round) {
    roll_call threads(3);
    sheaf::parallel_for(cpu, sheaf::range(values.size()), [&](std::size_t i) {
      threads.attend();
      values[i] = 1;
    });
    EXPECT_EQ(threads.present(), 3);
    sheaf::scatter_reduce(cpu, sheaf::range(values.size()), bins, sheaf::sum<double>{},
                          [&](std::size_t i, auto& to) { to[i % 10] += values[i]; });
    EXPECT_THAT(bins, testing::Each(round * 20'000));
    EXPECT_EQ(sheaf::reduce(cpu, values, sheaf::sum<double>{}), 200'000);
    sheaf::inclusive_scan(cpu, values, values, sheaf::sum<double>{});
    EXPECT_EQ(values.back(), 200'000);
  }
}

}  // namespace
