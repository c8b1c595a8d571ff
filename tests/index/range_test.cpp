#include <climits>
#include <ranges>

#include "support/support.hpp"

namespace {

using namespace support;
using sheaf::range;
using testing::ElementsAre;
using testing::IsEmpty;

static_assert(std::ranges::random_access_range<range<int>>);
static_assert(std::ranges::view<range<int>> && std::ranges::sized_range<range<int>>);
static_assert(std::ranges::borrowed_range<range<std::size_t>>);
static_assert(range(2, 11, 3).size() == 3 && range(2, 11, 3).back() == 8);
static_assert(std::same_as<decltype(range(3)), range<int>>);
static_assert(std::same_as<decltype(range(0, std::size_t{3})), range<int64_t>>);
static_assert(
    std::same_as<decltype(range(std::size_t{3}, std::size_t{0}, -1)), range<std::size_t>>);

template <class Range>
auto listed(Range&& values) {
  std::vector<std::ranges::range_value_t<Range>> list;
  for (auto value : values) list.push_back(value);
  return list;
}

TEST(Range, CountsInEachShape) {
  EXPECT_THAT(listed(range(3)), ElementsAre(0, 1, 2));
  EXPECT_THAT(listed(range(42, 45)), ElementsAre(42, 43, 44));
  EXPECT_THAT(listed(range(2, 10, 3)), ElementsAre(2, 5, 8));
  EXPECT_THAT(listed(range(5, 0, -1)), ElementsAre(5, 4, 3, 2, 1));
}

TEST(Range, IsEmptyWhenItRunsTheWrongWay) {
  EXPECT_THAT(listed(range(5, 2)), IsEmpty());
  EXPECT_THAT(listed(range(2, 5, -1)), IsEmpty());
  EXPECT_THAT(listed(range(-3)), IsEmpty());
}

TEST(Range, MixesIntegerTypesByValue) {
  const std::vector<char> two(2);
  EXPECT_THAT(listed(range(0, two.size())), ElementsAre(0, 1));
  EXPECT_THAT(listed(range(-2, two.size())), ElementsAre(-2, -1, 0, 1));
  EXPECT_THAT(listed(range(two.size() - 1, -1, -1)), ElementsAre(1, 0));
  EXPECT_THAT(listed(range(0, 2U)), ElementsAre(0, 1));
}

TEST(Range, ReachesTheEndsOfItsType) {
  EXPECT_THAT(listed(range(INT_MAX - 1, INT_MAX, 2)), ElementsAre(INT_MAX - 1));
  EXPECT_THAT(listed(range(INT64_MAX, INT64_MIN, INT64_MIN)), ElementsAre(INT64_MAX, -1));
  EXPECT_THAT(listed(range(UINT64_MAX - 1, UINT64_MAX)), ElementsAre(UINT64_MAX - 1));
  EXPECT_EQ(range(INT_MIN, INT_MAX).size(), 4294967295);
}

TEST(Range, MatchesAHandwrittenLoopForAllSmallBounds) {
  for (int begin = -128; begin < 128; begin += 5) {
    for (int end = -128; end < 128; end += 3) {
      for (const int step : {-300, -7, -1, 1, 2, 127, 300}) {
        std::vector<std::int8_t> expected;
        for (int i = begin; step > 0 ? i < end : i > end; i += step) {
          expected.push_back(static_cast<std::int8_t>(i));
        }
        ASSERT_EQ(listed(range<std::int8_t>(begin, end, step)), expected);
      }
    }
  }
}

TEST(Range, WorksWithStandardAlgorithms) {
  EXPECT_EQ(*std::ranges::lower_bound(range(0, 1000, 7), 500), 504);
  EXPECT_THAT(listed(range(1, 8, 3) | std::views::reverse), ElementsAre(7, 4, 1));
}

TEST(Range, RefusesBadArgumentsByValue) {
  EXPECT_THAT([] { return range(3, 9, 0); }, refuses("step 0"));
  EXPECT_THAT([] { return range(INT64_MIN, INT64_MAX); }, refuses("18446744073709551615"));
  EXPECT_THAT([] { return range(0, SIZE_MAX); }, refuses("end 18446744073709551615"));
  EXPECT_THAT([] { return range<int>(0, int64_t{1} << 40); }, refuses("1099511627776"));
  EXPECT_THAT([] { return range<unsigned>(-1, 4); }, refuses("begin -1"));
}

TEST(MdRange, TakesExtentsRangesOrCorners) {
  EXPECT_EQ(sheaf::md_range(100, std::size_t{9}).size(), 900);
  const sheaf::md_range stepped(range(9, 0, -4), 2);
  EXPECT_THAT(listed(stepped.axis(0)), ElementsAre(9, 5, 1));
  const sheaf::md_range corners({1, -1}, {3, std::size_t{2}});
  EXPECT_THAT(listed(corners.axis(1)), ElementsAre(-1, 0, 1));
  EXPECT_EQ(corners.size(), 6);
}

TEST(MdRange, RefusesExtentsThatOverflow) {
  constexpr int64_t huge = int64_t{1} << 32;
  EXPECT_THAT([] { return sheaf::md_range(+huge, +huge); }, refuses("4294967296 x 4294967296"));
  EXPECT_TRUE(sheaf::md_range(huge, huge, 0).empty());
}

TEST(NdRange, RefusesBadSizesByValue) {
  using sheaf::nd_range;
  EXPECT_THAT([] { return nd_range(100, 7); },
              refuses("group size 7 does not divide the global size 100"));
  EXPECT_THAT([] { return nd_range({8, 8}, {4, 0}); },
              refuses("the group size 0 must be 1 or more"));
  EXPECT_THAT([] { return nd_range(-4, 2); }, refuses("the global size -4"));
  EXPECT_THAT([] { return nd_range({INT64_MAX, 2}, {1, 1}); }, refuses("overflows int64_t"));
  EXPECT_THAT([] { return nd_range(4, 2).add_scratch<int>(-1); },
              refuses("scratch for -1 elements"));
}

TEST(StrideRange, IsTheWholeRangeOutsideAKernel) {
  std::vector<int64_t> seen;
  for (const auto i : sheaf::grid_stride_range(2, 10, 3)) seen.push_back(i);
  for (const auto i : sheaf::block_stride_range(0, 2U)) seen.push_back(i);
  for (const auto [i, mask] : sheaf::warp_stride_range(1, sheaf::full_warp))
    seen.push_back(i + mask);
  EXPECT_THAT(seen, ElementsAre(2, 5, 8, 0, 1, 1));
  EXPECT_THAT([] { return sheaf::grid_stride_range(3, 9, 0); }, refuses("step 0"));
}

}  // namespace
