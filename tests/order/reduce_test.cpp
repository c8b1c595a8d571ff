#include <complex>

#include "support/oracle.hpp"
#include "support/support.hpp"

namespace {

using namespace support;

TEST(Order, GivesThePublishedCheckValues) {
  for (const sheaf::cpu& cpu : all_cpus()) {
    SCOPED_TRACE(describe(cpu));
    expect_check_values(cpu);
  }
}

class EachSet : public testing::TestWithParam<sheaf::isa> {
 protected:
  void SetUp() override {
    if (on(1).instructions() != GetParam()) GTEST_SKIP() << "this processor lacks the set";
  }
  static sheaf::cpu on(int threads) {
    return sheaf::cpu{{.threads = threads, .widest = GetParam()}};
  }

  template <class T>
  static void expect_sums(const std::vector<T>& values, std::size_t skip, std::size_t n) {
    const auto expected = bits(oracle::reduce(first(values, n, skip), 32, T{}, std::plus<>{}));
    const T* x = values.data() + skip;
    for (const int threads : {1, 2, 3, 7}) {
      ASSERT_EQ(bits(sheaf::reduce(on(threads), std::span(x, n), sheaf::sum<T>{})), expected)
          << n << " items from " << skip << " on " << threads;
      ASSERT_EQ(bits(sheaf::parallel_reduce(on(threads), sheaf::range(n), sheaf::sum<T>{},
                                            [=](int64_t i) { return x[i]; })),
                expected)
          << n << " items on " << threads;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(
    Order, EachSet, testing::Values(sheaf::isa::baseline, sheaf::isa::avx2, sheaf::isa::avx512),
    [](const auto& set) { return (std::array{"baseline", "avx2", "avx512"}).at(set.index); });

TEST_P(EachSet, SumsOfEveryShortLengthAndAlignment) {
  const auto floats = noisy<float>(4300);
  const auto doubles = noisy<double>(4300);
  for (std::size_t n = 0; n <= 4200 && !HasFatalFailure(); ++n) {
    expect_sums(floats, n % 17, n);
    if (n % 5 == 0) expect_sums(doubles, n % 9, n);
  }
}

TEST_P(EachSet, SumsOfLargeRandomLengths) {
  const auto floats = noisy<float>(600'000);
  const auto doubles = noisy<double>(600'000);
  std::mt19937 random(2);
  for (int trial = 0; trial < 6; ++trial) {
    expect_sums(floats, random() % 16, 5000 + (random() % 590'000));
    expect_sums(doubles, random() % 8, 5000 + (random() % 590'000));
  }
}

TEST_P(EachSet, SumsOnThreadsThatReallyCame) {
  const auto values = noisy<double>(100'003);
  for (const std::size_t n : {1'001U, 100'003U}) {
    const double expected = oracle::reduce(first(values, n), 32, 0.0, std::plus<>{});
    for (const int threads : {1, 2, 3, 7}) {
      roll_call roll(threads);
      const double total = sheaf::parallel_reduce(
          on(threads), sheaf::range(n), sheaf::sum<double>{}, [&](std::size_t i, double& acc) {
            roll.attend();
            acc += values[i];
          });
      EXPECT_EQ(roll.present(), threads);
      EXPECT_EQ(bits(total), bits(expected)) << n << " items on " << threads;
    }
  }
}

TEST_P(EachSet, NonCommutativeReducersKeepOperandsInOrder) {
  const auto maps = noisy_affines(70'001);
  const auto chain = sheaf::make_reducer(affine{}, std::multiplies<>{});
  for (std::size_t n = 0; n <= maps.size(); n += n < 1100 ? 1 : n / 3) {
    const affine expected = oracle::reduce(first(maps, n), 1, affine{}, std::multiplies<>{});
    for (const int threads : {1, 2, 3, 7}) {
      ASSERT_EQ(sheaf::reduce(on(threads), std::span(maps.data(), n), chain), expected) << n;
    }
  }
}

TEST_P(EachSet, BoxesAreNumberedRowMajor) {
  const auto values = noisy<double>(200'000);
  const double* x = values.data();
  for (const int columns : {1, 3, 32, 100, 129, 700, 5000}) {
    const int rows = 1 + (20'000 / columns);
    const auto n = static_cast<std::size_t>(5) * rows * columns;
    const double expected = oracle::reduce(first(values, n), 32, 0.0, std::plus<>{});
    for (const int threads : {1, 2, 7}) {
      const double total = sheaf::parallel_reduce(
          on(threads), sheaf::md_range(5, rows, columns), sheaf::sum<double>{},
          [=](int i, int j, int k) { return x[(((i * rows) + j) * columns) + k]; });
      EXPECT_EQ(bits(total), bits(expected)) << columns << " columns on " << threads;
    }
  }
}

TEST_P(EachSet, LargeAccumulatorsFoldInRuns) {
  using bins = std::array<double, 6>;
  const auto values = noisy<double>(700'001);
  const auto step = [&](bins& acc, std::size_t i) { acc.at(i % 6) += values[i]; };
  const auto add = [](bins a, const bins& b) {
    for (std::size_t j = 0; j < 6; ++j) a.at(j) += b.at(j);
    return a;
  };
  for (const std::size_t n : {0U, 1U, 16U, 17U, 1000U, 131'073U, 270'337U, 700'001U}) {
    const bins expected = oracle::reduce_in_runs(n, sizeof(bins), 32, bins{}, step, add);
    for (const int threads : {1, 2, 3, 7}) {
      EXPECT_EQ(sheaf::parallel_reduce(on(threads), sheaf::range(n),
                                       sheaf::array_of<6>(sheaf::sum<double>{}),
                                       [&](std::size_t i, bins& acc) { step(acc, i); }),
                expected)
          << n << " items on " << threads;
    }
  }
}

// g++ 12 would fuse these products into one rounding if it had FMA instructions to do it with.
TEST_P(EachSet, ComplexProductsAreNotFused) {
  using number = std::complex<double>;
  const auto multiply = [](number a, number b) {
    const volatile double rr = a.real() * b.real();
    const volatile double ii = a.imag() * b.imag();
    const volatile double ri = a.real() * b.imag();
    const volatile double ir = a.imag() * b.real();
    return number(rr - ii, ri + ir);
  };
  const auto by_hand = [](number a, number b) {
    return number((a.real() * b.real()) - (a.imag() * b.imag()),
                  (a.real() * b.imag()) + (a.imag() * b.real()));
  };
  std::vector<number> turns;
  for (const double angle : noisy<double>(5001)) turns.push_back(std::polar(1.0, angle));
  const number* z = turns.data();
  std::vector<number> products(5000);
  for (std::size_t i = 0; i < products.size(); ++i) products[i] = multiply(z[i], z[i + 1]);

  const number dot = oracle::reduce(products, 32, number{}, std::plus<>{});
  const sheaf::sum<number> sum;
  const sheaf::range all(products.size());
  EXPECT_EQ(sheaf::parallel_reduce(on(3), all, sum, [=](int i) { return z[i] * z[i + 1]; }), dot);
  EXPECT_EQ(sheaf::parallel_reduce(on(3), all, sum, [=](int i) { return by_hand(z[i], z[i + 1]); }),
            dot);
  EXPECT_EQ(
      sheaf::reduce(on(3), turns, sheaf::commutative(sheaf::make_reducer(number(1), by_hand))),
      oracle::reduce(turns, 32, number(1), multiply));

  std::vector<number> written(products.size());
  sheaf::parallel_for(on(3), all, [=, out = written.data()](int i) { out[i] = z[i] * z[i + 1]; });
  EXPECT_EQ(written, products);
}

TEST_P(EachSet, MomentsHaveTheSameBitsEverywhere) {
  const auto values = noisy<double>(50'001);
  const sheaf::cpu plain{{.threads = 1, .widest = sheaf::isa::baseline}};
  const sheaf::statistics expected = sheaf::reduce(plain, values, sheaf::moments<double>{});
  for (const int threads : {1, 2, 3, 7}) {
    const sheaf::statistics got = sheaf::reduce(on(threads), values, sheaf::moments<double>{});
    EXPECT_EQ(bits(got.mean), bits(expected.mean));
    EXPECT_EQ(bits(got.variance), bits(expected.variance));
  }
}

}  // namespace
