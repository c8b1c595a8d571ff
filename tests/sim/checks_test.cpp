// Each of the simulator's checks, on a kernel that is broken on purpose.
#include <support/backends.hpp>

#include <memory>

namespace {

using namespace support;
using item = sheaf::nd_item<1>;

template <class Body>
auto launch(Body body, sheaf::nd_range<1> space = {192, 64}) {
  return [=] { sheaf::parallel_for(sheaf::sim{}, space, body); };
}

TEST(SimChecks, ReportABarrierThatAThreadSkips) {
  constexpr int line = __LINE__ + 2;
  const auto body = [](item it) {
    if (it.group_id(0) != 2 || it.local_id(0) != 17) it.barrier();
  };
  EXPECT_THAT(launch(body),
              fails("sheaf::sim: block 2, thread [0-9]+: not all threads reach a barrier: it waits "
                    "at the barrier on line " +
                    std::to_string(line) + ", but thread 17 has left the kernel"));
}

TEST(SimChecks, ReportThreadsAtDifferentBarriers) {
  const auto body = [](item it) {
    if (it.local_id(0) < 32) {
      it.barrier();
    } else {
      it.reduce(1, sheaf::sum<int>{});
    }
  };
  EXPECT_THAT(launch(body), fails("block [0-2], thread [0-9]+: not all threads reach a barrier.* "
                                  "waits at the barrier on line"));
}

TEST(SimChecks, ReportWrongMasks) {
  const auto tail = [](item it) {
    if (it.global_id(0) < 100) it.ballot(true);
  };
  EXPECT_THAT(launch(tail), fails("block 1, thread 32: wrong mask: it waits at a ballot with mask "
                                  "0xffffffff, but thread 36 has left the kernel"));
  EXPECT_THAT(launch([](item it) { it.warp_barrier(0xFFFF'FFF7); }),
              fails("thread (3|35): wrong mask: .* leaves out the calling lane, 3"));
  EXPECT_THAT(launch([](item it) { it.ballot(true, it.lane() == 0 ? 0x3 : 0xFFFF'FFFF); }),
              fails("wrong mask: .* mask 0x00000003, but thread (1|33) waits at a ballot with mask "
                    "0xffffffff"));
  EXPECT_THAT(launch([](item it) { it.shuffle(1, 20); }, {49, 49}),
              fails("block 0, thread (3[2-9]|4[0-8]): wrong mask: .* reads lane 20"));
}

TEST(SimChecks, ReportScratchOverruns) {
  sheaf::nd_range space(192, 64);
  const auto slot = space.add_scratch<int>(63);
  EXPECT_THAT(launch([=](item it) { it.scratch(slot)[it.local_id(0)] = 1; }, space),
              fails("block [0-2], thread 63: scratch overrun: element 63, but there are 63"));
  EXPECT_THAT(launch([=](item it) { it.scratch(slot).data()[it.local_id(0)] = 1; }, space),
              fails("block [0-2], thread 63: scratch overrun: it wrote outside"));
  EXPECT_THAT(launch([=](item it) { it.scratch(slot); }), fails("a slot of another nd_range"));
}

TEST(SimChecks, PoisonFreshMemory) {
  const sheaf::sim sim;
  sheaf::buffer<double> fresh(100);
  EXPECT_TRUE(std::isnan(sheaf::reduce(sim, fresh.write(sim), sheaf::sum<double>{})));

  sheaf::nd_range space(10, 1);
  const auto slot = space.add_scratch<float>(1);
  const auto unwritten = [=](item it) { return std::isnan(std::exchange(it.scratch(slot)[0], 1)); };
  EXPECT_EQ(sheaf::parallel_reduce(sim, space, sheaf::count{}, unwritten), 10);
}

TEST(SimChecksDeathTest, ReportHostCodeThatTouchesDeviceMemory) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const sheaf::sim sim;
  sheaf::buffer<int> data(100, 1);
  const std::span<const int> there = data.read(sim);
  EXPECT_DEATH(sheaf::reduce(sheaf::cpu{}, there.subspan(2, 1), sheaf::sum<int>{}),
               "host code touched device memory, at byte 8 of an array of 400 bytes");
}

TEST(SimChecksDeathTest, ReportAKernelThatRunsPastAnArray) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const sheaf::sim sim;
  sheaf::buffer<int> data(300);
  int* const there = data.write(sim).data();
  EXPECT_DEATH(sheaf::parallel_for(sim, sheaf::range(301), [=](int i) { there[i] = 0; }),
               "block 1, thread 44: touched byte 1200 of a device array of 1200 bytes");
}

std::vector<int64_t> running_order(std::uint64_t seed) {
  std::vector<int64_t> order;
  sheaf::parallel_for(sheaf::sim{{.seed = seed}}, sheaf::nd_range(640, 32),
                      [&](item it) { order.push_back(it.global_id(0)); });
  return order;
}

TEST(Sim, ShufflesBlocksAndThreadsByItsSeed) {
  const std::vector<int64_t> order = running_order(1);
  EXPECT_THAT(order, testing::UnorderedElementsAreArray(counting<int64_t>(640)));
  EXPECT_EQ(order, running_order(1));
  EXPECT_NE(order, running_order(2));

  std::vector<int64_t> in_one_block;
  std::ranges::copy_if(order, std::back_inserter(in_one_block), [](int64_t id) { return id < 32; });
  EXPECT_FALSE(std::ranges::is_sorted(in_one_block));
  std::set<int64_t> first_blocks;
  for (std::uint64_t seed = 0; seed < 20; ++seed) first_blocks.insert(running_order(seed)[0] / 32);
  EXPECT_GT(first_blocks.size(), 6U);
}

TEST(Sim, GivesTheSameBitsForAnySeed) {
  const std::vector<float> values = noisy<float>(150'001);
  const std::vector<float> expected = oracle::prefixes(values, 0.0F, std::plus<>{});
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const sheaf::sim sim{{.seed = seed}};
    std::vector<float> prefixes(values.size());
    sheaf::exclusive_scan(sim, values, prefixes, sheaf::sum<float>{});
    EXPECT_EQ(first_difference(prefixes, first(expected, values.size())), -1);
    EXPECT_EQ(sheaf::reduce(sim, values, sheaf::sum<float>{}),
              oracle::reduce(values, 32, 0.0F, std::plus<>{}));
  }
}

TEST(Sim, RefusesALaunchFromAKernel) {
  const sheaf::sim sim;
  const auto nested = [&](int) { sheaf::parallel_for(sim, sheaf::range(1), [](int) {}); };
  EXPECT_THAT([&] { sheaf::parallel_for(sim, sheaf::range(1), nested); },
              fails("a kernel can't use a device's executor"));
}

template <class E>
void expect_clean_unwinding(const E& on) {
  for (const int thrower : {0, 5, 6 * 49, (6 * 49) + 48}) {
    for (const int barriers : {0, 1}) {
      const auto shared = std::make_shared<int>();
      const auto body = [&](item it) {
        const std::vector held(1, shared);
        for (int k = 0; k < 2; ++k) {
          if (k == barriers && it.global_id(0) == thrower) throw std::domain_error("thrown");
          it.barrier();
        }
        return 1;
      };
      const sheaf::nd_range space(49 * 100, 49);
      EXPECT_THROW(sheaf::parallel_reduce(on, space, sheaf::sum<int>{}, body), std::domain_error);
      EXPECT_EQ(shared.use_count(), 1);
      const auto fine = [](item it) { return it.broadcast(1); };
      EXPECT_EQ(sheaf::parallel_reduce(on, space, sheaf::sum<int>{}, fine), 4900);
    }
  }
}

TEST(Sim, UnwindsAllThreadsWhenOneThrows) { expect_clean_unwinding(sheaf::sim{}); }
TEST(CpuGroups, UnwindAllItemsWhenOneThrows) { expect_clean_unwinding(sheaf::cpu{{.threads = 3}}); }

TEST(CpuGroups, ReportBrokenKernelsAndDontHang) {
  const sheaf::cpu cpu;
  const sheaf::nd_range space(64, 64);
  for (const int skipper : {0, 17, 63}) {
    const auto body = [=](item it) {
      if (it.local_id(0) != skipper) it.barrier();
    };
    EXPECT_THAT([&] { sheaf::parallel_for(cpu, space, body); },
                fails("sheaf::cpu: block 0.* thread " + std::to_string(skipper) + " has left"));
  }
  const auto mixes_types = [](item it) {
    const auto total = [&](auto one) { it.reduce(one, sheaf::sum<decltype(one)>{}); };
    it.local_id(0) < 32 ? total(1) : total(1.0);
  };
  EXPECT_THAT([&] { sheaf::parallel_for(cpu, space, mixes_types); },
              fails("not all threads reach"));
  const auto truncates = [](item it) { it.parallel_for(sheaf::range(40'000), [](short) {}); };
  EXPECT_THAT([&] { sheaf::parallel_for(cpu, space, truncates); },
              refuses("39999 does not fit int16_t"));
  EXPECT_THAT(launch(truncates), refuses("39999 does not fit int16_t"));
  const auto waits_inside = [](item it) {
    it.parallel_for(sheaf::range(3), [&](int) { it.barrier(); });
  };
  EXPECT_THAT([&] { sheaf::parallel_for(cpu, space, waits_inside); },
              fails("the body of a nested loop can't wait"));
}

TEST(CpuGroups, NestAndKeepTheBitsOnRealThreads) {
  const sheaf::cpu seven{{.threads = 7}};
  const std::vector<double> values = noisy<double>(49 * 3000);
  roll_call threads(7);
  const double total = sheaf::parallel_reduce(seven, sheaf::nd_range(values.size(), 49),
                                              sheaf::sum<double>{}, [&](item it) {
                                                if (it.local_id(0) == 0) threads.attend();
                                                return values[it.global_id(0)];
                                              });
  EXPECT_EQ(threads.present(), 7);
  EXPECT_EQ(bits(total), bits(oracle::reduce(values, 32, 0.0, std::plus<>{})));

  const auto inner = [](item it) { return it.broadcast(it.local_id(0), 3); };
  const auto outer = [&](item it) {
    it.barrier();
    const int nested =
        sheaf::parallel_reduce(seven, sheaf::nd_range(40, 8), sheaf::sum<int>{}, inner);
    return it.broadcast(nested, 1);
  };
  EXPECT_EQ(sheaf::parallel_reduce(seven, sheaf::nd_range(30, 5), sheaf::sum<int>{}, outer), 3600);
}

}  // namespace
