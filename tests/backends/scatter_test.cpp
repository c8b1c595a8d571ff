#include <support/backends.hpp>
#include <support/exact_oracle.hpp>

namespace {

using namespace support;

SHEAF_FN int bin_of(int i, int bins) { return static_cast<int>(i / 4 * 7919LL % bins); }

template <class T, class E>
void expect_exact_bins(const E& on, int n, int bins, int spread) {
  const std::vector<T> items = oracle::hard_items<T>(n + bins, spread, n + bins + spread);
  const std::vector<T> old = first(items, bins, n);
  std::vector<std::vector<T>> sorted(bins);
  for (int i = 0; i < n; ++i) sorted[bin_of(i, bins)].push_back(items[i]);

  const sheaf::buffer<T> data(items);
  const std::span<const T> x = data.read(on);
  using sum = sheaf::sum<T>;
  const auto body = [=]
      SHEAF_FN(int i, sheaf::scatter<sum>& to) { to[bin_of(i, bins)].combine(x[i]); };
  std::vector<T> overwritten = old;
  sheaf::buffer<T> joined(old);
  sheaf::scatter_reduce(on, sheaf::range(n), sheaf::into(std::span(overwritten)), sum{}, body);
  sheaf::scatter_reduce(on, sheaf::range(n), joined.read_write(on), sum{}, body);

  const std::vector<T> with_old = contents(joined);
  for (int bin = 0; bin < bins; bin += 1 + (bins / 300)) {
    ASSERT_EQ(bits(overwritten[bin]), bits(oracle::exact_sum(sorted[bin]))) << n << ' ' << bins;
    sorted[bin].push_back(old[bin]);
    ASSERT_EQ(bits(with_old[bin]), bits(oracle::exact_sum(sorted[bin]))) << n << ' ' << bins;
  }
}

BACKEND_TEST(Scatter, SumsFloatsExactly) {
  for (const int spread : {2, 40, 2000}) {
    for (const auto& [n, bins] : {std::pair{0, 3}, {500, 1}, {20'000, 37}, {9000, 7001}}) {
      expect_exact_bins<double>(on, n, bins, spread);
      expect_exact_bins<float>(on, n, bins, spread);
    }
  }
}

BACKEND_TEST(Scatter, KeepsInfinitiesToTheirBins) {
  using exact = sheaf::exact_sum<double>;
  std::vector<double> bins{0, 0, HUGE_VAL, 0, -0.0, 1e308};
  sheaf::scatter_reduce(on, sheaf::range(2), bins, exact{},
                        [] SHEAF_FN(int i, sheaf::scatter<exact>& to) {
                          to[0] += HUGE_VAL;
                          to[1] += i == 0 ? NAN : 1;
                          to[2] -= HUGE_VAL;
                          to[3] -= HUGE_VAL;
                          to[5] += i == 0 ? 1e308 : -1e308;
                        });
  const auto nan = testing::IsNan();
  EXPECT_THAT(bins, testing::ElementsAre(HUGE_VAL, nan, nan, -HUGE_VAL, 0, 1e308));
  EXPECT_EQ(bits(bins[4]), bits(0.0));
}

template <class Result, class R, class E>
void expect_scatter(const E& on, const std::vector<int>& items, const R& r,
                    const std::vector<Result>& expected) {
  const auto bins = static_cast<int>(expected.size());
  const sheaf::buffer<int> data(items);
  const std::span<const int> x = data.read(on);
  std::vector<Result> out(bins);
  sheaf::scatter_reduce(on, sheaf::md_range(items.size() / 100, 100), sheaf::into(std::span(out)),
                        r, [=] SHEAF_FN(int i, int j, sheaf::scatter<R>& to) {
                          const int at = (i * 100) + j;
                          to[bin_of(at, bins)].combine(static_cast<std::int8_t>(x[at]));
                        });
  EXPECT_EQ(out, expected);
}

BACKEND_TEST(Scatter, TakesReducersWhoseOrderIsFree) {
  const std::vector<int> items = noisy<int>(12'000);
  for (const int bins : {5, 9001}) {
    std::vector<int> sums(bins);
    std::vector<std::int8_t> wrapped(bins);
    std::vector<float> highest(bins, -INFINITY);
    std::vector<sheaf::indexed<int>> lowest(bins, {INT32_MAX, -1});
    for (int i = 0; i < 12'000; ++i) {
      const int bin = bin_of(i, bins);
      const int item = static_cast<std::int8_t>(items[i]);  // NOLINT(bugprone-signed-char-misuse)
      wrapped[bin] = static_cast<std::int8_t>(sums[bin] += item);
      highest[bin] = std::max(highest[bin], static_cast<float>(item));
      if (item < lowest[bin].value) lowest[bin] = {item, i};
    }
    expect_scatter(on, items, sheaf::sum<int>{}, sums);
    expect_scatter(on, items, sheaf::sum<std::int8_t>{}, wrapped);
    expect_scatter(on, items, sheaf::max<float>{}, highest);
    expect_scatter(on, items, sheaf::argmin<int>{}, lowest);
  }
}

#if !defined(__CUDACC__)
template <class E>
void expect_bad_bin_refused(const E& on) {
  using sum = sheaf::sum<double>;
  std::vector<double> bins(10, 1);
  for (const int bad : {-1, 10}) {
    const auto body = [=](int i, sheaf::scatter<sum>& to) { ++to[i == 700 ? bad : i % 10]; };
    EXPECT_THAT([&] { sheaf::scatter_reduce(on, sheaf::range(1000), bins, sum{}, body); },
                refuses(bad < 0 ? "no bin -1 among 10" : "no bin 10 among 10"));
  }
  sheaf::scatter_reduce(on, sheaf::range(10), bins, sum{}, [](auto i, auto& to) { ++to[i]; });
  EXPECT_THAT(bins, testing::Each(2));
}

TEST(Scatter, RefusesABinThatIsNotThereAndLosesNothing) {
  expect_bad_bin_refused(sheaf::cpu{});
  expect_bad_bin_refused(sheaf::sim{});
}

// Items of few bits within a few exponents, beside old values from far off, make many near ties.
template <class T>
void expect_ties_rounded_once() {
  constexpr int count = 4000;
  constexpr int digits = std::numeric_limits<T>::digits;
  std::mt19937 random(digits);
  const auto draw = [&](int lowest, int exponents) {
    const T last_bits = std::ldexp(static_cast<T>(random() % 4), 1 - digits);
    const T sign = random() % 2 == 0 ? 1 : -1;
    return sign * std::ldexp(1 + last_bits, lowest + static_cast<int>(random() % exponents));
  };
  std::vector<T> items(3 * count, 1);
  std::vector<T> old(count);
  std::generate(items.begin() + 1, items.end(), [&] { return draw(-15, 24); });
  std::ranges::generate(old, [&] { return draw(-2 * digits, 4 * digits); });

  // With few items, threads share one table.
  for (const int spacing : {1, 13, 100}) {
    std::vector<T> bins(count * spacing);
    for (int k = 0; k < count; ++k) bins[k * spacing] = old[k];
    sheaf::scatter_reduce(sheaf::cpu{{.threads = 7}}, sheaf::range(items.size()), bins,
                          sheaf::sum<T>{},
                          [&](int i, auto& to) { to[i / 3 * spacing] += items[i]; });
    for (int k = 0; k < count; ++k) {
      std::vector<T> own = first(items, 3, 3 * k);
      own.push_back(old[k]);
      ASSERT_EQ(bits(std::exchange(bins[k * spacing], T{})), bits(oracle::exact_sum(own))) << k;
    }
    EXPECT_THAT(bins, testing::Each(0));
  }
}

TEST(Scatter, RoundsTiesOnce) {
  expect_ties_rounded_once<double>();
  expect_ties_rounded_once<float>();
}

TEST(Scatter, ThreadsThatShareATableLoseNoFirstItem) {
  roll_call threads(7);
  std::vector<double> bins(200'000, -0.0);
  bins.back() = -NAN;
  sheaf::scatter_reduce(sheaf::cpu{{.threads = 7}}, sheaf::range(700), bins, sheaf::sum<double>{},
                        [&](int, auto& to) {
                          threads.attend();
                          for (int k = 0; k < 1000; ++k) to[100 * k] += 0.25;
                        });
  EXPECT_EQ(threads.present(), 7);
  std::vector<double> expected(bins.size());
  for (int k = 0; k < 100'000; k += 100) expected[k] = 175;
  expected.back() = std::numeric_limits<double>::quiet_NaN();
  for (std::size_t k = 0; k < bins.size(); ++k) ASSERT_EQ(bits(bins[k]), bits(expected[k])) << k;
}

TEST(Scatter, MergesTheTablesOfRealThreads) {
  for (const int count : {10, 50'000}) {
    roll_call threads(7);
    std::vector<double> bins(count);
    sheaf::scatter_reduce(sheaf::cpu{{.threads = 7}}, sheaf::range(100'000), bins,
                          sheaf::sum<double>{}, [&](int i, sheaf::scatter<sheaf::sum<double>>& to) {
                            threads.attend();
                            to[i % count] += std::ldexp(1, i % 900);
                            to[i % count] += 0.5;
                            to[i % count] -= std::ldexp(1, i % 900);
                          });
    EXPECT_EQ(threads.present(), 7);
    EXPECT_THAT(bins, testing::Each(50'000.0 / count));
  }
}
#endif

}  // namespace
