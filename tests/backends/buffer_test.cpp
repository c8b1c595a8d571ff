// Buffers, and what calls ask of a device.
#include <support/backends.hpp>

#include <thread>

namespace {

using namespace support;

/// What an executor does between two looks.
template <class E>
class watch {
 public:
  explicit watch(const E& on) : on_(on), last_(on.activity()) {}

  sheaf::device_activity since() {
    const sheaf::device_activity now = on_.activity();
    const sheaf::device_activity before = std::exchange(last_, now);
    return {now.launches - before.launches, now.waits - before.waits,
            now.allocations - before.allocations, now.copied_bytes - before.copied_bytes};
  }

 private:
  const E& on_;
  sheaf::device_activity last_;
};

DEVICE_TEST(Buffers, CopyOnlyWhatIsStale) {
  const sheaf::cpu cpu;
  sheaf::buffer<int> data(counting(100, 0));
  watch device(on);
  const std::span<const int> first_look = data.read(on);
  EXPECT_EQ(device.since().copied_bytes, 400);
  data.read(cpu);
  EXPECT_EQ(data.read(on).data(), first_look.data());
  const std::span<int> there = data.read_write(on);
  EXPECT_EQ(device.since().copied_bytes, 0);

  sheaf::parallel_for(on, sheaf::range(100), [=] SHEAF_FN(int i) { there[i] *= 2; });
  EXPECT_EQ(contents(data), counting(100, 0, 2));
  data.read(cpu);
  EXPECT_EQ(device.since().copied_bytes, 400);

  data.read_write(cpu)[0] = 1000;
  EXPECT_EQ(sheaf::reduce(on, data.read(on), sheaf::sum<int>{}), 10'900);
  EXPECT_EQ(device.since().copied_bytes, 400);

  data.write(cpu);
  data.write(on);
  data.write(cpu);
  EXPECT_EQ(device.since().copied_bytes, 0);
}

DEVICE_TEST(Buffers, PassBetweenDevicesAndOutliveExecutors) {
  sheaf::buffer<int> data(50);
  {
    const sheaf::sim other;
    const std::span<int> there = data.write(other);
    sheaf::parallel_for(other, sheaf::range(50), [=] SHEAF_FN(int i) { there[i] = i; });
  }
  const sheaf::buffer<int> moved = std::move(data);
  EXPECT_EQ(sheaf::reduce(on, moved.read(on), sheaf::sum<int>{}), 1225);
  EXPECT_TRUE(sheaf::buffer<int>(0).read(on).empty());
}

DEVICE_TEST(Buffers, ThatDontFitNameTheirSize) {
  sheaf::buffer<char> huge(int64_t{1} << 50);
  EXPECT_THAT([&] { huge.write(on); }, fails("out of memory for 1125899906842624 bytes"));
  EXPECT_THAT([] { sheaf::buffer<int>(-1); }, refuses("size -1"));
  EXPECT_EQ(sheaf::reduce(on, std::vector{1, 2}, sheaf::sum<int>{}), 3);
}

DEVICE_TEST(Calls, IntoDeviceMemoryOnlyLaunch) {
  constexpr int n = 49 * 3000;
  sheaf::buffer<double> data(n, 1.0);
  sheaf::buffer<double> totals(3);
  const std::span<double> x = data.read_write(on);
  const std::span<double> out = totals.write(on);
  const auto item = [=] SHEAF_FN(sheaf::nd_item<1> at) { return x[at.global_id(0)]; };
  const auto reset = [=] SHEAF_FN(int i) { x[i] = 1; };
  const auto step = [&] {
    const sheaf::sum<double> sum;
    sheaf::reduce(on, x, sum, sheaf::into(out.data()));
    sheaf::parallel_reduce(on, sheaf::nd_range(n, 49), sum, item, sheaf::into(&out[1]));
    sheaf::inclusive_scan(on, x, x, sum, sheaf::into(&out[2]));
    sheaf::parallel_for(on, sheaf::range(n), reset);
  };
  step();
  watch device(on);
  step();
  const sheaf::device_activity warm = device.since();
  EXPECT_EQ(warm.launches, 4);
  EXPECT_EQ(warm.waits, 0);
  EXPECT_EQ(warm.allocations, 0);
  EXPECT_EQ(warm.copied_bytes, 0);
  EXPECT_THAT(contents(totals), testing::Each(n));
}

DEVICE_TEST(Calls, MayComeFromSeveralThreads) {
  const auto body = [] SHEAF_FN(int i) { return i % 100; };
  std::vector<int> totals(4);
  {
    std::vector<std::jthread> callers;
    callers.reserve(totals.size());
    for (int& total : totals) {
      callers.emplace_back([&] {
        for (int call = 0; call < 5; ++call) {
          total += sheaf::parallel_reduce(on, sheaf::range(8000), sheaf::sum<int>{}, body);
        }
      });
    }
  }
  EXPECT_THAT(totals, testing::Each(5 * 396'000));
}

}  // namespace
