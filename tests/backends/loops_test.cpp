#include <support/backends.hpp>

#include <climits>

namespace {

using namespace support;

BACKEND_TEST(Loops, VisitEachIndexOnce) {
  for (const int n : {0, 1, 255, 256, 257, 5000}) {
    sheaf::buffer<int> visits(n + 1, 0);
    const std::span<int> count = visits.read_write(on);
    sheaf::parallel_for(on, sheaf::range(n), [=] SHEAF_FN(int i) { ++count[i]; });
    std::vector<int> expected(n, 1);
    expected.push_back(0);
    EXPECT_EQ(contents(visits), expected);
  }
}

template <class E, class Index>
std::vector<int64_t> visited(const E& on, sheaf::range<Index> space) {
  sheaf::buffer<int64_t> out(space.size());
  const std::span<int64_t> slots = out.write(on);
  sheaf::parallel_for(on, space, [=] SHEAF_FN(Index i) {
    slots[(static_cast<int64_t>(i) - space.front()) / space.step()] = i;
  });
  return contents(out);
}

BACKEND_TEST(Loops, FollowAnyRange) {
  using list = std::vector<int64_t>;
  EXPECT_EQ(visited(on, sheaf::range(5, 0, -1)), (list{5, 4, 3, 2, 1}));
  EXPECT_EQ(visited(on, sheaf::range(5, 2)), list{});
  EXPECT_EQ(visited(on, sheaf::range(INT_MAX - 1, INT_MAX, 2)), list{INT_MAX - 1});
  EXPECT_EQ(visited(on, sheaf::range(0, std::size_t{3})), (list{0, 1, 2}));
  constexpr int64_t far = int64_t{1} << 40;
  EXPECT_EQ(visited(on, sheaf::range(-far, far + 1, far)), (list{-far, 0, far}));
}

DEVICE_TEST(Loops, NumberABoxRowMajor) {
  const sheaf::md_range box(3, sheaf::range(10, 3, -1), sheaf::range(0, 82, 2), 1, 2, 5);
  sheaf::buffer<int64_t> out(box.size(), -1);
  const std::span<int64_t> slots = out.read_write(on);
  sheaf::parallel_for(on, box, [=] SHEAF_FN(int a, int b, int64_t c, int d, short e, unsigned f) {
    const int64_t at = (((((((a * 7) + (10 - b)) * 41) + (c / 2) + d) * 2) + e) * 5) + f;
    slots[at] += at + 1;
  });
  EXPECT_EQ(contents(out), counting<int64_t>(box.size()));
}

BACKEND_TEST(Atomics, LoseNoUpdate) {
  sheaf::buffer<int> ints(std::vector{0, 0, INT_MAX, INT_MIN, -1, 0, 0, 0});
  sheaf::buffer<std::uint64_t> wide(1, 0);
  sheaf::buffer<float> floats(std::vector{0.0F, 0.0F, 0.0F});
  sheaf::buffer<double> doubles(2, 0.0);
  const std::span<int> a = ints.read_write(on);
  const std::span<std::uint64_t> w = wide.read_write(on);
  const std::span<float> f = floats.read_write(on);
  const std::span<double> d = doubles.read_write(on);
  sheaf::parallel_for(on, sheaf::nd_range(980, 49), [=] SHEAF_FN(sheaf::nd_item<1> item) {
    const auto i = static_cast<int>(item.global_id(0));
    item.atomic(a[0]).fetch_add(i);
    item.atomic(a[1]).fetch_sub(2);
    item.atomic(a[2]).fetch_min(i - 5);
    item.atomic(a[3]).fetch_max(i);
    item.atomic(a[4]).fetch_and(~(1 << (i % 8)));
    item.atomic(a[5]).fetch_or(1 << (i % 12));
    item.atomic(a[6]).fetch_xor(i == 0 ? 0 : 7);
    int seen = item.atomic(a[7]).load();
    while (!sheaf::ordered_atomic(a[7]).compare_exchange(seen, seen + 3)) {
    }
    sheaf::atomic(w[0]).fetch_add(std::uint64_t{1} << 40);
    sheaf::atomic(f[0]).fetch_add(0.5F);
    sheaf::atomic(f[1]).fetch_add(0x1p-149F);
    sheaf::atomic(f[2]).fetch_max(static_cast<float>(i));
    sheaf::atomic(d[0]).fetch_sub(0.25);
    sheaf::atomic(d[1]).store(4);
  });
  EXPECT_THAT(contents(ints), testing::ElementsAre(479710, -1960, -5, 979, -256, 4095, 7, 2940));
  EXPECT_THAT(contents(wide), testing::ElementsAre(std::uint64_t{980} << 40));
  EXPECT_THAT(contents(floats), testing::ElementsAre(490, 980 * 0x1p-149F, 979));
  EXPECT_THAT(contents(doubles), testing::ElementsAre(-245, 4));
}

}  // namespace
