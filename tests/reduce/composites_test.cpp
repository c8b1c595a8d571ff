// Fused reducers and arrays.
#include "support/oracle.hpp"
#include "support/support.hpp"

namespace {

using namespace support;
using sheaf::range;
using sum = sheaf::sum<double>;

TEST(Fuse, EachPartHasTheBitsThatItHasAlone) {
  const auto values = noisy<double>(90'001);
  const auto fused = sheaf::fuse(sum{}, sheaf::with_lanes<1>(sum{}), sheaf::argmin<double>{});
  const auto lowest = std::ranges::min_element(values);
  const std::tuple expected{oracle::reduce(values, 32, 0.0, std::plus<>{}),
                            oracle::reduce(values, 1, 0.0, std::plus<>{}),
                            sheaf::indexed<double>{*lowest, lowest - values.begin()}};
  for (const sheaf::cpu& cpu : all_cpus()) {
    EXPECT_EQ(sheaf::reduce(cpu, values, fused), expected);
    roll_call roll(cpu.threads());
    EXPECT_EQ(sheaf::parallel_reduce(cpu, range(values.size()), fused,
                                     [&](std::size_t i) {
                                       roll.attend();
                                       return values[i];
                                     }),
              expected);
    EXPECT_EQ(roll.present(), cpu.threads());
  }
}

TEST(Fuse, TakesEachStyleOfBody) {
  const auto fused = sheaf::fuse(sheaf::sum<int>{}, sheaf::count{});
  const auto run = [&](auto body) {
    return sheaf::parallel_reduce(sheaf::cpu{}, range(5000), fused, body);
  };
  const std::tuple<int, int64_t> expected{12'497'500, 2500};
  EXPECT_EQ(run([](int i) { return std::pair{i, i % 2 == 0}; }), expected);
  EXPECT_EQ(run([](int i, int& total, int64_t& odd) {
              total += i;
              odd += i % 2;
            }),
            expected);
  EXPECT_EQ(run([](int i, auto& total, auto& even) {
              total += i;
              if (i % 2 == 0) ++even;
            }),
            expected);
  EXPECT_EQ(run([](int i, auto& both) { both.combine(std::tuple{i, i % 2 == 0}); }), expected);
}

TEST(Fuse, ChosenLanesReachEveryPart) {
  const auto values = noisy<double>(1001);
  const auto [total, most] = sheaf::reduce(
      sheaf::cpu{}, values, sheaf::with_lanes<4>(sheaf::fuse(sum{}, sheaf::max<double>{})));
  EXPECT_EQ(total, oracle::reduce(values, 4, 0.0, std::plus<>{}));
  EXPECT_EQ(most, std::ranges::max(values));
}

TEST(Fuse, TakesAnArrayBesideAScalar) {
  const auto [bins, total] = sheaf::parallel_reduce(
      sheaf::cpu{}, range(90'000), sheaf::fuse(sheaf::array_of(3, sheaf::count{}), sum{}),
      [](int i, auto& counts, auto& all) {
        ++counts[i % 3];
        all += 0.5;
      });
  EXPECT_THAT(bins, testing::ElementsAre(30'000, 30'000, 30'000));
  EXPECT_EQ(total, 45'000);
}

TEST(Array, SumsTheColumnsOfFourRows) {
  const auto add_row = [](int, std::span<double> acc) {
    for (const std::size_t j : range(acc.size())) acc[j] += static_cast<double>(j);
  };
  for (const sheaf::cpu& cpu : all_cpus()) {
    for (const std::size_t columns : {0U, 1U, 181U, 2374U}) {
      std::vector<double> out(columns, 99);
      sheaf::parallel_reduce(cpu, range(4), sheaf::array_of(columns, sum{}), add_row,
                             sheaf::into(std::span(out)));
      for (const std::size_t j : range(columns)) ASSERT_EQ(out[j], 4.0 * static_cast<double>(j));
    }
    const auto fixed = sheaf::parallel_reduce(cpu, range(4), sheaf::array_of<2374>(sum{}), add_row);
    for (const std::size_t j : range(fixed.size()))
      ASSERT_EQ(fixed.at(j), 4.0 * static_cast<double>(j));
  }
}

TEST(Array, RunTimeLengthsHaveTheBitsOfFixedOnes) {
  const auto values = noisy<double>(400'000);
  for (const int threads : {1, 2, 3, 7}) {
    const sheaf::cpu cpu{{.threads = threads}};
    roll_call roll(threads);
    const auto body = [&](std::size_t i, auto& acc) {
      if (i % 1024 == 0) roll.attend();
      acc[i % 9] += values[i];
    };
    const auto dynamic =
        sheaf::parallel_reduce(cpu, range(values.size()), sheaf::array_of(9, sum{}), body);
    EXPECT_EQ(roll.present(), threads);
    EXPECT_THAT(dynamic, testing::ElementsAreArray(sheaf::parallel_reduce(
                             sheaf::cpu{{.threads = 1}}, range(values.size()),
                             sheaf::array_of<9>(sum{}), body)));
  }
}

TEST(Array, ShortOnesUseTheTreeOfItems) {
  const auto x = noisy<double>(3001);
  const auto total =
      sheaf::parallel_reduce(sheaf::cpu{}, range(x.size()), sheaf::sum<std::array<double, 3>>{},
                             [&](std::size_t i) { return std::array{x[i], 1.0, -0.0}; });
  EXPECT_EQ(total[0], oracle::reduce(x, 32, 0.0, std::plus<>{}));
  EXPECT_EQ(total[1], 3001);
  EXPECT_EQ(bits(total[2]), bits(0.0));
}

TEST(Array, TakesAnyElementReducerAndWholeRows) {
  const std::vector<std::vector<int>> rows{{5, 1}, {2, 8}, {2, 0}};
  using found = sheaf::indexed<int>;
  EXPECT_THAT(sheaf::reduce(sheaf::cpu{}, rows, sheaf::array_of(2, sheaf::argmin<int>{})),
              testing::ElementsAre(found{2, 1}, found{0, 2}));
  EXPECT_THAT([&] { sheaf::reduce(sheaf::cpu{}, rows, sheaf::array_of(3, sheaf::argmin<int>{})); },
              refuses("got 2 elements for an array of 3"));
}

TEST(Array, RefusesBadLengths) {
  EXPECT_THAT([] { sheaf::array_of(-4, sum{}); }, refuses("length -4"));
  EXPECT_THAT([] { sheaf::array_of(SIZE_MAX, sum{}); }, refuses("18446744073709551615"));
}

}  // namespace
