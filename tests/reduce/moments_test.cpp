#include "support/support.hpp"

namespace {

using namespace support;

sheaf::statistics of(const std::vector<double>& values, int ddof = 1) {
  return sheaf::reduce(sheaf::cpu{}, values, sheaf::moments<double>{ddof});
}

TEST(Moments, SmallCasesAreExact) {
  const sheaf::statistics s = of({2, 4, 4, 4, 5, 5, 7, 9}, 0);
  EXPECT_EQ(s.count, 8);
  EXPECT_EQ(s.mean, 5);
  EXPECT_EQ(s.variance, 4);
  EXPECT_EQ(s.deviation, 2);
  EXPECT_EQ(of({1e9 + 1, 1e9 + 2, 1e9 + 3}).variance, 1);
  EXPECT_EQ(of(std::vector(7, 5.4)).variance, 0);
  EXPECT_EQ(of({1e200, 1e200}).variance, 0);
  EXPECT_EQ(of({1e308, 1e308}).mean, 1e308);
}

TEST(Moments, WhatIsUndefinedIsNan) {
  EXPECT_EQ(of({}).count, 0);
  EXPECT_TRUE(std::isnan(of({}).mean));
  EXPECT_EQ(of({3}).mean, 3);
  EXPECT_TRUE(std::isnan(of({3}).variance));
  EXPECT_EQ(of({3}, 0).variance, 0);
  EXPECT_TRUE(std::isnan(of({HUGE_VAL}, 0).variance));
  EXPECT_TRUE(std::isnan(of({1, HUGE_VAL}).variance));
}

// Whole numbers, so that integer sums give the true variance.
TEST(Moments, ALargeOffsetCostsNoDigits) {
  std::mt19937 random(5);
  std::vector<double> values(100'001);
  int64_t sum = 0;
  int64_t squares = 0;
  for (double& value : values) {
    const auto k = static_cast<int64_t>(random() % 100);
    sum += k;
    squares += k * k;
    value = 1e15 + static_cast<double>(k);
  }
  const auto n = static_cast<int64_t>(values.size());
  const double variance =
      static_cast<double>((n * squares) - (sum * sum)) / static_cast<double>(n * (n - 1));
  EXPECT_NEAR(of(values).variance / variance, 1, 1e-14);
  EXPECT_EQ(of(values).mean, 1e15 + (static_cast<double>(sum) / static_cast<double>(n)));
}

TEST(Moments, ABodyMaySkipItems) {
  const sheaf::statistics s = sheaf::parallel_reduce(sheaf::cpu{}, sheaf::range(10'000),
                                                     sheaf::moments<int>{}, [](int i, auto& acc) {
                                                       if (i >= 9000 && i < 9005) acc.combine(i);
                                                     });
  EXPECT_EQ(s.count, 5);
  EXPECT_DOUBLE_EQ(s.mean, 9002);
  EXPECT_DOUBLE_EQ(s.variance, 2.5);
}

TEST(Moments, OntoGoesOnFromEarlierData) {
  sheaf::statistics s;
  for (const auto& batch : {std::vector<double>{1, 2, 3}, {}, {4, 5}}) {
    sheaf::reduce(sheaf::cpu{}, batch, sheaf::moments<double>{}, sheaf::onto(s));
  }
  EXPECT_EQ(s.count, 5);
  EXPECT_DOUBLE_EQ(s.mean, 3);
  EXPECT_DOUBLE_EQ(s.variance, 2.5);
}

}  // namespace
