// What scans compute. Their bits are tested in order/scan_test.cpp.
#include <numeric>
#include <string>

#include "support/support.hpp"

namespace {

using namespace support;
using sheaf::range;
using testing::ElementsAre;

TEST(Scan, IntegersMatchTheStandardLibrary) {
  std::vector<unsigned> values(500'003);
  std::ranges::generate(values, std::mt19937(6));
  std::vector<unsigned> expected(values.size());
  std::exclusive_scan(values.begin(), values.end(), expected.begin(), 0U);
  for (const sheaf::cpu& cpu : all_cpus()) {
    std::vector<unsigned> out(values.size());
    sheaf::exclusive_scan(cpu, range(values.size()), out, sheaf::sum<unsigned>{},
                          [&](std::size_t i, unsigned& acc) { acc += values[i]; });
    ASSERT_EQ(out, expected) << describe(cpu);
    out = values;
    sheaf::exclusive_scan(cpu, std::span{out}, std::span{out}, sheaf::sum<unsigned>{});
    ASSERT_EQ(out, expected) << describe(cpu);
  }
}

TEST(Scan, CountsGiveOffsetsAndTheTotal) {
  std::vector<int64_t> offsets(6);
  int64_t kept = -1;
  sheaf::exclusive_scan(
      sheaf::cpu{}, sheaf::md_range(2, 3), offsets, sheaf::count{},
      [](int i, int j) { return i != j; }, sheaf::into(kept));
  EXPECT_THAT(offsets, ElementsAre(0, 0, 1, 2, 3, 3));
  EXPECT_EQ(kept, 4);
}

TEST(Scan, EachPrefixIsFinished) {
  std::vector<double> values{-0.0, HUGE_VAL, -HUGE_VAL};
  sheaf::inclusive_scan(sheaf::cpu{}, values, values, sheaf::sum<double>{});
  EXPECT_EQ(bits(values[0]), bits(0.0));
  EXPECT_EQ(bits(values[2]), bits(std::numeric_limits<double>::quiet_NaN()));

  using found = sheaf::indexed<int>;
  std::vector<found> records(4);
  sheaf::exclusive_scan(sheaf::cpu{}, std::vector{3, 3, 8, 9}, records, sheaf::argmax<int>{});
  EXPECT_THAT(records, ElementsAre(found{INT32_MIN, -1}, found{3, 0}, found{3, 0}, found{8, 2}));
}

TEST(Scan, NeverJoinsTheIdentity) {
  // 100 is no identity, so it would show in any prefix that had joined it.
  const auto reducer = sheaf::make_reducer(100, std::plus<>{});
  for (const int n : {1, 2, 3, 9, 5000}) {
    std::vector<int> ones(n, 1);
    sheaf::inclusive_scan(sheaf::cpu{}, ones, ones, reducer);
    ASSERT_TRUE(std::ranges::equal(ones, range(1, n + 1))) << n;
    ASSERT_EQ(sheaf::reduce(sheaf::cpu{}, std::vector(n, 1), reducer), n);
  }
}

TEST(Scan, TakesValuesThatOwnMemoryAndHaveNoIdentity) {
  std::vector<std::string> prefixes(3000);
  const auto letter = [](int i) { return std::string(1, static_cast<char>('a' + (i % 26))); };
  sheaf::inclusive_scan(sheaf::cpu{{.threads = 3}}, range(3000), prefixes,
                        sheaf::make_reducer<std::string>(std::plus<>{}), letter);
  std::string expected;
  for (const int i : range(3000)) ASSERT_EQ(prefixes[i], expected += letter(i));
}

TEST(Scan, RefusesSpansThatDifferInLengthOrOverlap) {
  std::vector<int> values(10, 1);
  const std::span all(values);
  const auto scan = [](std::span<int> in, std::span<int> out) {
    return [=] { sheaf::inclusive_scan(sheaf::cpu{}, in, out, sheaf::sum<int>{}); };
  };
  EXPECT_THAT(scan(all.first(4), all.last(3)),
              refuses("inclusive_scan: the input has 4 items, but the output has 3"));
  EXPECT_THAT(scan(all.first(9), all.last(9)), refuses("offset of 4 bytes"));
  EXPECT_THAT(values, testing::Each(1));
}

}  // namespace
