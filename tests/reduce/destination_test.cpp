#include "support/oracle.hpp"
#include "support/support.hpp"

namespace {

using namespace support;
using sheaf::range;
using testing::ElementsAre;

const auto one = [](int) { return 1; };

TEST(Into, OverwritesEvenForAnEmptyRange) {
  int slot = 99;
  sheaf::parallel_reduce(sheaf::cpu{}, range(0), sheaf::sum<int>{}, one, sheaf::into(slot));
  EXPECT_EQ(slot, 0);
}

TEST(Into, WritesOnlyItsOwnByte) {
  std::array<std::int8_t, 3> bytes{7, 7, 7};
  sheaf::reduce(sheaf::cpu{}, std::vector<std::int8_t>(100, 1), sheaf::sum<std::int8_t>{},
                sheaf::into(&bytes[1]));
  EXPECT_THAT(bytes, ElementsAre(7, 100, 7));
}

TEST(Onto, JoinsTheOldValueOnce) {
  const sheaf::cpu seven{{.threads = 7}};
  int slot = 10;
  roll_call roll(7);
  sheaf::parallel_reduce(
      seven, range(1000), sheaf::sum<int>{},
      [&](int) {
        roll.attend();
        return 1;
      },
      sheaf::onto(std::span(&slot, 1)));
  EXPECT_EQ(roll.present(), 7);
  EXPECT_EQ(slot, 1010);
}

TEST(Onto, JoinsOnTheLeftAtTheEnd) {
  const auto maps = noisy_affines(1000);
  affine slot{3, 0.1};
  const affine expected = slot * oracle::reduce(maps, 1, affine{}, std::multiplies<>{});
  sheaf::reduce(sheaf::cpu{}, maps, sheaf::make_reducer(affine{}, std::multiplies<>{}),
                sheaf::onto(slot));
  EXPECT_EQ(slot, expected);
}

TEST(Onto, TakesTheResultOfAnEmptyArgminAsEmpty) {
  auto best = sheaf::reduce(sheaf::cpu{}, std::vector<int>{}, sheaf::argmin<int>{});
  sheaf::reduce(sheaf::cpu{}, std::vector{INT32_MAX}, sheaf::argmin<int>{}, sheaf::onto(best));
  EXPECT_EQ(best.index, 0);
}

TEST(Onto, SkipsAnOldNanIfTheReducerDoes) {
  double slot = NAN;
  sheaf::reduce(sheaf::cpu{}, std::vector{2.0}, sheaf::nanmin<double>{}, sheaf::onto(slot));
  EXPECT_EQ(slot, 2);
}

TEST(Onto, GivesAReducerWithoutIdentityItsStart) {
  int slot = 10;
  const auto adding = sheaf::make_reducer<int>(std::plus<>{});
  sheaf::parallel_reduce(sheaf::cpu{}, range(5), adding, one, sheaf::onto(slot));
  sheaf::parallel_reduce(sheaf::cpu{}, range(0), adding, one, sheaf::onto(slot));
  EXPECT_EQ(slot, 15);
}

TEST(Onto, AddsToEachElementOfAnArray) {
  std::vector<int> bins{1, 2, 3};
  const auto tally = [](int i, int* acc) { ++acc[i % 3]; };
  const auto reducer = sheaf::array_of(3, sheaf::sum<int>{});
  sheaf::parallel_reduce(sheaf::cpu{}, range(30), reducer, tally, sheaf::onto(std::span(bins)));
  sheaf::parallel_reduce(sheaf::cpu{}, range(30), reducer, tally, sheaf::onto(bins));
  EXPECT_THAT(bins, ElementsAre(21, 22, 23));
}

TEST(Destination, OfTheWrongSizeIsRefusedBeforeAnyWork) {
  std::array<int, 2> two{};
  const auto never = [](int) -> int { throw std::logic_error("ran"); };
  EXPECT_THAT(
      [&] {
        sheaf::parallel_reduce(sheaf::cpu{}, range(3), sheaf::sum<int>{}, never,
                               sheaf::into(std::span(two)));
      },
      refuses("has 2 elements, but the result has 1"));
  EXPECT_THAT([] { sheaf::into(static_cast<int*>(nullptr)); }, refuses("null"));
}

}  // namespace
