// Each kind of reducer, body and destination on a device.
#include <support/backends.hpp>

#include <algorithm>
#include <climits>
#include <complex>
#include <numeric>

namespace {

using namespace support;

DEVICE_TEST(Reducers, FindExtremesAtTheEdges) {
  EXPECT_EQ(sheaf::reduce(on, std::vector{-3, -1, -2}, sheaf::max<int>{}), -1);
  EXPECT_EQ(sheaf::reduce(on, std::vector{INFINITY, INFINITY}, sheaf::min<float>{}), INFINITY);
  EXPECT_EQ(sheaf::reduce(on, std::vector(20, 1), sheaf::argmax<int>{}).index, 0);
  EXPECT_EQ(sheaf::reduce(on, std::vector(3, UINT_MAX), sheaf::argmin<unsigned>{}).index, 0);
  EXPECT_EQ(sheaf::reduce(on, std::vector<int>{}, sheaf::argmax<int>{}).index, -1);
  for (int turn = 0; turn < 6; ++turn) {
    std::vector<float> items{-NAN, 1, 2};
    if (turn >= 3) std::swap(items[1], items[2]);
    std::ranges::rotate(items, items.begin() + (turn % 3));
    EXPECT_EQ(bits(sheaf::reduce(on, items, sheaf::min<float>{})), bits(NAN));
    EXPECT_EQ(sheaf::reduce(on, items, sheaf::nanmax<float>{}), 2);
  }
  EXPECT_EQ(bits(sheaf::reduce(on, std::vector{0.0F, -0.0F}, sheaf::min<float>{})), bits(-0.0F));
  EXPECT_EQ(bits(sheaf::reduce(on, std::vector{-0.0F, 0.0F}, sheaf::min<float>{})), bits(-0.0F));
  EXPECT_EQ(bits(sheaf::reduce(on, std::vector{-0.0F}, sheaf::sum<float>{})), bits(0.0F));
  EXPECT_EQ(sheaf::reduce(on, std::vector(3, 0x1p-149F), sheaf::sum<float>{}), 0x3p-149F);
}

DEVICE_TEST(Reducers, WhoseOrderIsFreeMissNoItem) {
  for (const int n : {1, 1023, 8193, 100'003}) {
    const std::vector<int> items = noisy<int>(n, n);
    const auto fold = [&](int start, auto op) {
      return std::accumulate(items.begin(), items.end(), start, op);
    };
    const auto least = std::ranges::min_element(items);
    const auto [sum, parity, where] = sheaf::reduce(
        on, items, sheaf::fuse(sheaf::sum<int64_t>{}, sheaf::bit_xor<int>{}, sheaf::argmin<int>{}));
    EXPECT_EQ(sum, fold(0, std::plus<>{}));
    EXPECT_EQ(parity, fold(0, std::bit_xor<>{}));
    EXPECT_EQ(where, (sheaf::indexed<int>{*least, least - items.begin()}));
    EXPECT_EQ(sheaf::reduce(on, items, sheaf::sum<int>{}), sum);

    const auto [some, each, many] = sheaf::parallel_reduce(
        on, sheaf::range(n), sheaf::fuse(sheaf::any{}, sheaf::all{}, sheaf::count{}),
        [=] SHEAF_FN(int i) { return i % 3 == 1; });
    EXPECT_EQ(some, n > 1);
    EXPECT_FALSE(each);
    EXPECT_EQ(many, (n + 1) / 3);
  }
}

DEVICE_TEST(Reducers, ReportTheLoopsOwnIndex) {
  const auto found =
      sheaf::parallel_reduce(on, sheaf::range(9000, 0, -3), sheaf::argmin<int>{},
                             [] SHEAF_FN(int i) { return i % 2000 == 1000 ? 0 : 1; });
  EXPECT_EQ(found, (sheaf::indexed<int>{0, 3000}));
}

DEVICE_TEST(Reducers, OfMomentsAndComplexNumbersHaveTheCpusBits) {
  const std::vector<float> values = noisy<float>(50'001);
  const sheaf::statistics here = sheaf::reduce(on, values, sheaf::moments<float>{});
  const sheaf::statistics there = sheaf::reduce(sheaf::cpu{}, values, sheaf::moments<float>{});
  EXPECT_EQ(here.count, 50'001);
  EXPECT_EQ(bits(here.mean), bits(there.mean));
  EXPECT_EQ(bits(here.deviation), bits(there.deviation));

  std::vector<std::complex<double>> numbers(5000);
  for (int i = 0; i < 5000; ++i) numbers[i] = {values[i] / 3.0, values[i + 1] / 7.0};
  EXPECT_EQ(sheaf::reduce(on, numbers, sheaf::sum<std::complex<double>>{}),
            oracle::reduce(numbers, 32, {}, std::plus<>{}));
}

DEVICE_TEST(Reducers, NeedNoIdentity) {
  const auto r = sheaf::make_reducer<int>(std::plus<>{});
  using combiner = sheaf::combiner<std::remove_const_t<decltype(r)>>;
  for (const int n : {5, 6, 9000}) {
    const std::optional<int> found =
        sheaf::parallel_reduce(on, sheaf::range(n), r, [] SHEAF_FN(int i, combiner& acc) {
          if (i == 5) acc.combine(7);
        });
    EXPECT_EQ(found, n > 5 ? std::optional(7) : std::nullopt);
  }
}

DEVICE_TEST(Reducers, TakeALambdaAsTheirOperation) {
  const int modulus = 1'000'003;
  const auto r =
      sheaf::make_reducer(1LL, [=] SHEAF_FN(long long a, long long b) { return a * b % modulus; });
  // Wilson's theorem.
  EXPECT_EQ(
      sheaf::parallel_reduce(on, sheaf::range(1, modulus), r, [] SHEAF_FN(int i) { return i; }),
      modulus - 1);
}

/// Larger than what the CPU copies, so a device must not be left with a reference to it.
struct weighted_sum {
  using value_type = double;
  SHEAF_FN void operator()(int i, double& acc) const { acc += weights[i % 64]; }
  SHEAF_FN static void final(double& total) { total += 0.5; }
  std::array<double, 64> weights;
};

DEVICE_TEST(Functors, RunTheirFinalOnce) {
  weighted_sum functor{};
  functor.weights.fill(2);
  EXPECT_EQ(sheaf::parallel_reduce(on, sheaf::range(10'000), functor), 20'000.5);
  sheaf::buffer<double> slot(1, 99);
  sheaf::parallel_reduce(on, sheaf::range(0), functor, sheaf::into(slot.write(on)));
  EXPECT_EQ(contents(slot)[0], 0.5);
}

DEVICE_TEST(Destinations, AreOverwrittenOrJoined) {
  const auto one = [] SHEAF_FN(int) { return 1; };
  const sheaf::sum<int> sum;
  sheaf::buffer<int> slots(std::vector{99, 10});
  const std::span<int> there = slots.read_write(on);
  sheaf::parallel_reduce(on, sheaf::range(0), sum, one, sheaf::into(there.data()));
  sheaf::parallel_reduce(on, sheaf::range(1000), sum, one, sheaf::onto(there.last(1)));
  EXPECT_THAT(contents(slots), testing::ElementsAre(0, 1010));

  int here = 10;
  sheaf::parallel_reduce(on, sheaf::range(1000), sum, one, sheaf::onto(here));
  EXPECT_EQ(here, 1010);
  sheaf::parallel_reduce(on, sheaf::range(0), sum, one, sheaf::into(here));
  EXPECT_EQ(here, 0);
}

DEVICE_TEST(Destinations, OfOneByteLeaveTheirNeighboursAlone) {
  sheaf::buffer<std::int8_t> bytes(3, 77);
  sheaf::reduce(on, std::vector<std::int8_t>(100, 1), sheaf::sum<std::int8_t>{},
                sheaf::into(bytes.read_write(on).subspan(1, 1)));
  EXPECT_THAT(contents(bytes), testing::ElementsAre(77, 100, 77));
}

DEVICE_TEST(Arrays, SumColumns) {
  for (const int columns : {0, 181, 2374}) {
    const auto r = sheaf::array_of(columns, sheaf::sum<double>{});
    const auto add_row = [=] SHEAF_FN(int, std::span<double> acc) {
      for (int j = 0; j < columns; ++j) acc[j] += j;
    };
    std::vector<double> sums = sheaf::parallel_reduce(on, sheaf::range(4), r, add_row);
    EXPECT_EQ(sums, counting(columns, 0.0, 4.0));
    sheaf::parallel_reduce(on, sheaf::range(4), r, add_row, sheaf::onto(sums));
    EXPECT_EQ(sums, counting(columns, 0.0, 8.0));

    sheaf::buffer<double> out(sums);
    sheaf::parallel_reduce(on, sheaf::range(1), r, add_row, sheaf::onto(out.read_write(on)));
    EXPECT_EQ(contents(out), counting(columns, 0.0, 9.0));
  }
}

template <std::size_t Length, class E>
void expect_array_order(const E& on, int n) {
  using row = std::array<float, Length>;
  const std::vector<float> values = noisy<float>(n);
  const sheaf::buffer<float> data(values);
  const std::span<const float> x = data.read(on);
  const auto step = [=] SHEAF_FN(int i, row& acc) { acc[i % Length] += x[i]; };
  const auto add = [](row a, const row& b) {
    for (std::size_t j = 0; j < Length; ++j) a[j] += b[j];
    return a;
  };
  const row expected = oracle::reduce_in_runs(
      n, sizeof(row), 32, row{}, [&](row& acc, std::size_t i) { acc[i % Length] += values[i]; },
      add);
  const auto r = sheaf::array_of<Length>(sheaf::sum<float>{});
  EXPECT_EQ(sheaf::parallel_reduce(on, sheaf::range(n), r, step), expected) << n;
}

DEVICE_TEST(Arrays, FoldTheCpusRuns) {
  for (const int n : {0, 1, 17, 1000, 200'000, 2'200'000}) expect_array_order<7>(on, n);
  expect_array_order<300>(on, 300'000);
}

DEVICE_TEST(Arrays, CountAHistogram) {
  const auto r = sheaf::array_of(100, sheaf::count{});
  using combiner = sheaf::combiner<std::remove_const_t<decltype(r)>>;
  EXPECT_EQ(sheaf::parallel_reduce(on, sheaf::range(123'400), r,
                                   [] SHEAF_FN(int i, combiner& acc) { ++acc[i % 100]; }),
            std::vector<int64_t>(100, 1234));

  std::array<int, 3> few{1, 2, 3};
  sheaf::parallel_reduce(
      on, sheaf::range(3000), sheaf::array_of<3>(sheaf::sum<int>{}),
      [] SHEAF_FN(int i, std::array<int, 3>& acc) { ++acc[i % 3]; }, sheaf::onto(std::span(few)));
  EXPECT_THAT(few, testing::ElementsAre(1001, 1002, 1003));
}

template <int Maps, class E>
void expect_large_order(const E& on, int n) {
  using value = many_affines<Maps>;
  const auto step = [] SHEAF_FN(int i, value& acc) {
    acc.maps[i % Maps] = acc.maps[i % Maps] * affine{1 + (i * 1e-9), 1.0 / (i + 3)};
  };
  const value expected = oracle::reduce_in_runs(
      n, sizeof(value), 1, value{},
      [&](value& acc, std::size_t i) { step(static_cast<int>(i), acc); }, std::multiplies<>{});
  const auto r = sheaf::make_reducer(value{}, std::multiplies<>{});
  EXPECT_TRUE(sheaf::parallel_reduce(on, sheaf::range(n), r, step) == expected) << n;
}

DEVICE_TEST(LargeValues, FoldTheCpusRuns) {
  for (const int n : {0, 3, 1000, 600'000}) expect_large_order<9>(on, n);
}

// The reducer holds its identity, and so is too large for a kernel's parameters.
DEVICE_TEST(LargeValues, MayExceedTheParameterLimit) { expect_large_order<2100>(on, 5000); }

}  // namespace
