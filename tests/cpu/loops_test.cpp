#include <climits>

#include "support/oracle.hpp"
#include "support/support.hpp"

namespace {

using namespace support;
using sheaf::range;

TEST(Loops, EachIndexRunsExactlyOnce) {
  for (const sheaf::cpu& cpu : all_cpus()) {
    for (const range<int> indices :
         {range(0), range(1), range(3, 1000), range(2, 99'999, 3), range(99'999, 5, -1)}) {
      std::vector<int> expected(100'000);
      for (const int i : indices) expected[i] = 3;
      std::vector<int> visits(expected.size());
      int* seen = visits.data();
      std::vector<float> out(indices.size());
      const auto visit = [=](int i) { return static_cast<float>(++seen[i]); };
      sheaf::parallel_for(cpu, indices, visit);
      sheaf::parallel_reduce(cpu, indices, sheaf::sum<float>{}, visit);
      sheaf::inclusive_scan(cpu, indices, out, sheaf::sum<float>{}, visit);
      ASSERT_EQ(visits, expected) << describe(cpu);
    }
  }
}

TEST(Loops, BoxesOfRankOneToSixCoverTheirCells) {
  const auto check = [](const auto& box) {
    constexpr int rank = std::remove_cvref_t<decltype(box)>::rank;
    for (const int threads : {1, 3, 7}) {
      std::vector<int> visits(box.size());
      roll_call roll(threads);
      sheaf::parallel_for(sheaf::cpu{{.threads = threads}}, box, [&](auto... index) {
        roll.attend();
        const std::array<int64_t, rank> at{index...};
        int64_t position = 0;
        for (const int d : range(rank)) {
          const auto& axis = box.axis(d);
          position = (position * axis.size()) + ((at.at(d) - axis.front()) / axis.step());
        }
        ++visits.at(position);
      });
      EXPECT_EQ(roll.present(), threads);
      EXPECT_THAT(visits, testing::Each(1)) << "rank " << rank;
    }
  };
  check(sheaf::md_range(1000));
  check(sheaf::md_range(100, 9));
  check(sheaf::md_range(range(40, -5, -2), 7, range(3, 50, 4)));
  check(sheaf::md_range({1, 1, -2, 0}, {9, 8, 7, 1}));
  check(sheaf::md_range(3, 1, 7, 5, 11));
  check(sheaf::md_range(2, 3, 4, 5, 1, 7));
}

// Short rows wait in a buffer, and rows that count down are turned round where order is free.
TEST(Loops, RowsOfAnyLengthAndDirectionKeepTheirNumbers) {
  for (const range<int> columns :
       {range(3), range(2, -1, -1), range(40, 0, -1), range(300, 0, -1), range(0, 900, 3)}) {
    const sheaf::md_range box(range(90, 0, -3), range(2, 9, 2), columns);
    const auto values = noisy<double>(91 * 9 * 900);
    const auto read = [x = values.data()](int i, int j, int k) {
      return x[(((i * 9) + j) * 900) + k];
    };
    const auto sign = [&](int i, int j, int k) { return read(i, j, k) < 0 && i < 50 ? -1 : 1; };
    std::vector<double> items;
    std::vector<int> signs;
    for (const int64_t i : box.axis(0)) {
      for (const int64_t j : box.axis(1)) {
        for (const int k : columns) {
          items.push_back(read(static_cast<int>(i), static_cast<int>(j), k));
          signs.push_back(sign(static_cast<int>(i), static_cast<int>(j), k));
        }
      }
    }
    for (const sheaf::cpu& cpu : all_cpus()) {
      EXPECT_EQ(sheaf::parallel_reduce(cpu, box, sheaf::sum<double>{}, read),
                oracle::reduce(items, 32, 0.0, std::plus<>{}));
      EXPECT_EQ(sheaf::parallel_reduce(cpu, box, sheaf::argmin<int>{}, sign).index,
                std::ranges::min_element(signs) - signs.begin());
    }
  }
}

TEST(Loops, LongSteppedRangesKeepTheOrder) {
  const auto values = noisy<double>(50'000);
  for (const range<int> indices :
       {range(49'999, -1, -1), range(5, 50'000, 3), range(49'000, 0, -7)}) {
    std::vector<double> items;
    for (const int i : indices) items.push_back(values[i]);
    for (const sheaf::cpu& cpu : all_cpus()) {
      EXPECT_EQ(sheaf::parallel_reduce(cpu, indices, sheaf::sum<double>{},
                                       [&](int i) { return values[i]; }),
                oracle::reduce(items, 32, 0.0, std::plus<>{}));
    }
  }
}

TEST(Loops, CountsGoPast32Bits) {
  constexpr int64_t n = (int64_t{1} << 32) + 5;
  EXPECT_EQ(sheaf::parallel_reduce(sheaf::cpu{}, range(n), sheaf::max<int64_t>{},
                                   [](int64_t i) { return i; }),
            n - 1);
}

TEST(Loops, IndicesReachTheEndsOfTheirType) {
  const auto count = [](auto indices, auto body) {
    return sheaf::parallel_reduce(sheaf::cpu{}, indices, sheaf::count{}, body);
  };
  EXPECT_EQ(count(range(INT_MAX - 1, INT_MAX, 2), [](int i) { return i == INT_MAX - 1; }), 1);
  EXPECT_EQ(count(range(INT_MAX - 999, INT_MAX), [](int i) { return i > 0; }), 999);
  EXPECT_EQ(
      count(range(UINT64_MAX - 999, UINT64_MAX), [](std::uint64_t i) { return i > INT64_MAX; }),
      999);
  EXPECT_EQ(count(range(256), [](std::uint8_t i) { return i >= 128; }), 128);
}

TEST(Loops, AnIndexThatTheBodyWouldTruncateIsRefused) {
  EXPECT_THAT([] { sheaf::parallel_for(sheaf::cpu{}, range(int64_t{1} << 32), [](int) {}); },
              refuses("index 4294967295 does not fit int32_t"));
  EXPECT_THAT([] { sheaf::parallel_for(sheaf::cpu{}, range(-1, 5), [](std::size_t) {}); },
              refuses("index -1"));
  EXPECT_THAT(
      [] {
        sheaf::parallel_reduce(sheaf::cpu{}, range(int64_t{1} << 32), sheaf::sum<double>{},
                               [](int i, auto& acc) { acc += i; });
      },
      refuses("index 4294967295 does not fit int32_t"));
}

int square(int i) { return i * i; }

TEST(Loops, ABodyMayBeAFunctionOrTypeErased) {
  EXPECT_EQ(sheaf::parallel_reduce(sheaf::cpu{}, range(4), sheaf::sum<int>{}, square), 14);
  EXPECT_EQ(
      sheaf::parallel_reduce(sheaf::cpu{}, range(4), sheaf::sum<int>{}, std::function(square)), 14);
}

TEST(Loops, ABodyMayBeOverAligned) {
  struct alignas(128) padded {
    int value;
  };
  const padded two{2};
  EXPECT_EQ(sheaf::parallel_reduce(sheaf::cpu{}, range(9), sheaf::sum<int>{},
                                   [two](int) { return two.value; }),
            18);
}

// From 32 MiB on, items are read in another way.
TEST(Loops, InputsLargerThanCachesKeepTheOrder) {
  const auto values = noisy<double>((std::size_t{1} << 23) + 12'345);
  const double expected = oracle::reduce(values, 32, 0.0, std::plus<>{});
  const auto lowest = std::ranges::min_element(values) - values.begin();
  const auto read = [x = values.data()](int64_t i) { return x[i]; };
  struct pair {
    double first, second;
  };
  const auto pairs = sheaf::commutative(sheaf::make_reducer(
      pair{}, [](pair a, pair b) { return pair{a.first + b.first, a.second + b.second}; }));
  const auto read_twice = [read](int64_t i) { return pair{-read(i), read(i)}; };
  for (const int threads : {1, 3}) {
    const sheaf::cpu cpu{{.threads = threads}};
    EXPECT_EQ(sheaf::reduce(cpu, values, sheaf::sum<double>{}), expected);
    EXPECT_EQ(sheaf::parallel_reduce(cpu, range(values.size()), sheaf::sum<double>{}, read),
              expected);
    EXPECT_EQ(sheaf::parallel_reduce(cpu, range(values.size()), pairs, read_twice).second,
              expected);
    EXPECT_EQ(sheaf::reduce(cpu, values, sheaf::argmin<double>{}).index, lowest);
    EXPECT_EQ(
        sheaf::parallel_reduce(cpu, range(values.size()), sheaf::argmin<double>{}, read).index,
        lowest);
  }
}

}  // namespace
