// The bits of flat reductions and scans on a device, against the oracle.
#include <support/backends.hpp>

#include <functional>

namespace {

using namespace support;

/// Around the sizes of a warp, a thread's share and a tile, and then several levels of tiles.
std::vector<int> lengths() {
  std::vector<int> all{0, 1, 2, 3, 5, 77, 1000, 3001, 70'001, 300'007};
  for (const int edge : {32, 256, 1024, 2048, 4096, 8192, 16384}) {
    all.insert(all.end(), {edge - 1, edge, edge + 1});
  }
  return all;
}

template <int Lanes, class T, class E>
void expect_sums(const E& on) {
  const std::vector<T> values = noisy<T>(300'010);
  const sheaf::buffer<T> data(values);
  const std::span<const T> x = data.read(on);
  const auto r = sheaf::with_lanes<Lanes>(sheaf::sum<T>{});
  for (const int n : lengths()) {
    SCOPED_TRACE(testing::Message() << n << " items in " << Lanes << " lanes");
    const auto expected = [&](int skip) {
      return bits(oracle::reduce(first(values, n, skip), Lanes, T{}, std::plus<>{}));
    };
    EXPECT_EQ(bits(sheaf::reduce(on, x.first(n), r)), expected(0));
    EXPECT_EQ(bits(sheaf::reduce(on, x.subspan(1, n), r)), expected(1));
    EXPECT_EQ(
        bits(sheaf::parallel_reduce(on, sheaf::range(n), r, [=] SHEAF_FN(int i) { return x[i]; })),
        expected(0));
  }
}

DEVICE_TEST(Order, OfFloats) { expect_sums<32, float>(on); }
DEVICE_TEST(Order, OfDoubles) { expect_sums<32, double>(on); }
DEVICE_TEST(Order, InFewLanes) {
  expect_sums<1, float>(on);
  expect_sums<2, float>(on);
}
DEVICE_TEST(Order, InManyLanes) {
  expect_sums<256, double>(on);
  expect_sums<1024, float>(on);
}

DEVICE_TEST(Order, MeetsTheCheckValues) { expect_check_values(on); }

SHEAF_FN float scrambled(int64_t i) {
  const std::uint32_t hash = static_cast<std::uint32_t>(i) * 2654435761U;
  return static_cast<float>(static_cast<std::int32_t>(hash)) * 0x1p-31F;
}

// So many items give each thread several passes. The oracle would need a gigabyte for them.
DEVICE_TEST(Order, OfManyPassesIsTheCpus) {
  const auto body = [] SHEAF_FN(int64_t i) { return scrambled(i); };
  const sheaf::range items((int64_t{1} << 26) + 12'345);
  EXPECT_EQ(bits(sheaf::parallel_reduce(on, items, sheaf::sum<float>{}, body)),
            bits(sheaf::parallel_reduce(sheaf::cpu{}, items, sheaf::sum<float>{}, body)));
}

DEVICE_TEST(Order, KeepsFloatsFromStalling) {
  EXPECT_EQ(sheaf::parallel_reduce(on, sheaf::range(1 << 27), sheaf::sum<float>{},
                                   [] SHEAF_FN(int) { return 1.0F; }),
            134217728.0F);
}

DEVICE_TEST(Order, KeepsOperandsInOrderAndUnfused) {
  const std::vector<affine> maps = noisy_affines(300'007);
  const sheaf::buffer<affine> data(maps);
  const auto chain = sheaf::make_reducer(affine{}, std::multiplies<>{});
  for (const int n : lengths()) {
    EXPECT_EQ(sheaf::reduce(on, data.read(on).first(n), chain),
              oracle::reduce(first(maps, n), 1, affine{}, std::multiplies<>{}))
        << n;
  }
}

DEVICE_TEST(Order, OfABoxIsRowMajor) {
  const std::vector<double> values = noisy<double>(7 * 33 * 65);
  const sheaf::buffer<double> data(values);
  const std::span<const double> x = data.read(on);
  const double total = sheaf::parallel_reduce(
      on, sheaf::md_range(7, 33, 65), sheaf::sum<double>{},
      [=] SHEAF_FN(int i, int j, int k, double& acc) { acc += x[(((i * 33) + j) * 65) + k]; });
  EXPECT_EQ(bits(total), bits(oracle::reduce(values, 32, 0.0, std::plus<>{})));
}

DEVICE_TEST(Order, OfEachFusedPartIsItsOwn) {
  const std::vector<double> values = noisy<double>(140'001);
  const sheaf::sum<double> sum;
  const auto parts = sheaf::fuse(sum, sheaf::fuse(sheaf::with_lanes<1>(sum), sheaf::max<double>{}));
  for (const int n : {0, 5, 2049, 140'001}) {
    const std::vector<double> items = first(values, n);
    const auto [wide, inner] = sheaf::reduce(on, items, parts);
    EXPECT_EQ(bits(wide), bits(oracle::reduce(items, 32, 0.0, std::plus<>{})));
    EXPECT_EQ(bits(std::get<0>(inner)), bits(oracle::reduce(items, 1, 0.0, std::plus<>{})));
    EXPECT_EQ(std::get<1>(inner), n == 0 ? -INFINITY : std::ranges::max(items));
  }
}

template <class T, class E, class R, class Op>
void expect_scans(const E& on, const std::vector<T>& items, const R& r, const T& identity, Op op,
                  const T& old) {
  SCOPED_TRACE(testing::Message() << items.size() << " items");
  const std::size_t n = items.size();
  const std::vector<T> plain = oracle::prefixes(items, identity, op);
  const std::vector<T> continued = oracle::prefixes<T>(items, identity, op, old);
  sheaf::buffer<T> data(items);
  sheaf::buffer<T> out(n);
  sheaf::buffer<T> total(1, old);

  const std::span<const T> x = data.read(on);
  sheaf::exclusive_scan(
      on, sheaf::range(n), out.write(on), r, [=] SHEAF_FN(std::size_t i) { return x[i]; },
      sheaf::onto(total.read_write(on)));
  EXPECT_EQ(first_difference(contents(out), first(continued, n)), -1);
  EXPECT_TRUE(contents(total)[0] == continued[n]);

  const std::span<T> in_place = data.read_write(on);
  sheaf::inclusive_scan(on, in_place, in_place, r, sheaf::into(total.write(on)));
  EXPECT_EQ(first_difference(contents(data), first(plain, n, 1)), -1);
  EXPECT_TRUE(contents(total)[0] == plain[n]);
}

DEVICE_TEST(ScanOrder, OfFloats) {
  for (const int n : lengths()) {
    expect_scans(on, noisy<float>(n), sheaf::sum<float>{}, 0.0F, std::plus<>{}, 0.3F);
  }
}

DEVICE_TEST(ScanOrder, KeepsOperandsInOrder) {
  const auto chain = sheaf::make_reducer(affine{}, std::multiplies<>{});
  for (const int n : {0, 1, 7, 1023, 1024, 1025, 32 * 1024, 70'001}) {
    expect_scans(on, noisy_affines(n), chain, affine{}, std::multiplies<>{}, affine{1.5, 2});
  }
}

template <int Maps, class E>
void expect_wide_scans(const E& on, int n) {
  using value = many_affines<Maps>;
  std::vector<value> items(n);
  const std::vector<affine> maps = noisy_affines(static_cast<std::size_t>(n) * Maps);
  for (std::size_t k = 0; k < maps.size(); ++k) items[k / Maps].maps[k % Maps] = maps[k];
  value old;
  old.maps.fill({1.5, 2});
  expect_scans(on, items, sheaf::make_reducer(value{}, std::multiplies<>{}), value{},
               std::multiplies<>{}, old);
}

// A tile has 256 of these, so the last ones look back over three levels.
DEVICE_TEST(ScanOrder, OverThousandsOfTiles) { expect_wide_scans<3>(on, (1057 * 256) + 3); }

DEVICE_TEST(ScanOrder, OfLargeValues) {
  for (const int n : {0, 1, 2, 7, 64, 1001}) expect_wide_scans<9>(on, n);
}

DEVICE_TEST(Scans, TakeHostArraysAndNarrowTypes) {
  const std::vector<std::int8_t> ones(5000, 1);
  std::vector<std::int8_t> wrapped(5002, 99);
  sheaf::inclusive_scan(on, ones, std::span(wrapped).subspan(1, 5000), sheaf::sum<std::int8_t>{});
  for (int i = 1; i <= 5000; ++i) ASSERT_EQ(wrapped[i], static_cast<std::int8_t>(i));
  EXPECT_EQ(wrapped.front(), 99);
  EXPECT_EQ(wrapped.back(), 99);

  std::vector<sheaf::indexed<float>> leaders(4);
  sheaf::exclusive_scan(on, std::vector{1.0F, 3.0F, 3.0F, 9.0F}, leaders, sheaf::argmax<float>{});
  EXPECT_EQ(leaders, (std::vector<sheaf::indexed<float>>{{-INFINITY, -1}, {1, 0}, {3, 1}, {3, 1}}));
}

}  // namespace
