#include <support/backends.hpp>
#include <support/exact_oracle.hpp>

#include <algorithm>
#include <cfenv>
#include <cfloat>

namespace {

using namespace support;

template <class T, class E>
void expect_sum_in_any_order(const E& on, std::vector<T> items, T expected) {
  ASSERT_EQ(bits(oracle::exact_sum(items)), bits(expected));
  for (std::size_t turn = 0; turn <= items.size(); ++turn) {
    EXPECT_EQ(bits(sheaf::reduce(on, items, sheaf::exact_sum<T>{})), bits(expected)) << expected;
    if (!items.empty()) std::ranges::rotate(items, items.begin() + 1);
  }
}

BACKEND_TEST(ExactSum, IsRightAtTheEdges) {
  const auto expect = [&](std::vector<double> items, double sum) {
    expect_sum_in_any_order(on, items, sum);
  };
  expect({}, 0);
  expect({-0.0, -0.0}, 0);
  expect({1e16, 1, -1e16}, 1);
  expect({1e308, 1e308, -1e308}, 1e308);
  expect(std::vector(12, 0.1), 1.2000000000000002);
  expect({1, 0x1p-53}, 1);
  expect({1, 0x1p-53, 0x1p-1074}, 1 + 0x1p-52);
  expect({-1 - 0x1p-52, -0x1p-53}, -1 - 0x1p-51);
  expect({1, -0x1p-54, -0x1p-1074}, 1 - 0x1p-53);
  expect({DBL_MIN, -0x1p-1074}, DBL_MIN - 0x1p-1074);
  expect({DBL_MAX, 0x1p970, -0x1p-1074}, DBL_MAX);
  expect({DBL_MAX, 0x1p970}, HUGE_VAL);
  expect({-DBL_MAX, -DBL_MAX}, -HUGE_VAL);
  expect({-HUGE_VAL, DBL_MAX, DBL_MAX}, -HUGE_VAL);
  expect({HUGE_VAL, 1, -HUGE_VAL}, NAN);
  expect({-NAN, 1}, NAN);
  // Rounding to double first would make this a tie.
  expect_sum_in_any_order<float>(on, {1, 0x1p-24F, 0x1p-149F}, 1 + 0x1p-23F);
  expect_sum_in_any_order<float>(on, {FLT_MAX, FLT_MAX}, INFINITY);
  expect_sum_in_any_order<float>(on, {0x1p-149F, 0x1p-149F}, 0x1p-148F);
}

template <class T, class E>
void expect_exact_sums(const E& on) {
  unsigned seed = 0;
  for (const int spread : {0, 5, 20, 45, 70, 110, 160, 2000}) {
    for (const int n : {1, 2, 3, 50, 300, 2049, 9000}) {
      const std::vector<T> items = oracle::hard_items<T>(n, spread, ++seed);
      const sheaf::buffer<T> data(items);
      const std::span<const T> x = data.read(on);
      const auto expected = bits(oracle::exact_sum(items));
      const sheaf::exact_sum<T> r;
      EXPECT_EQ(bits(sheaf::reduce(on, x, r)), expected) << seed;
      EXPECT_EQ(bits(sheaf::parallel_reduce(on, sheaf::range(n - 1, -1, -1), r,
                                            [=] SHEAF_FN(int i) { return x[i]; })),
                expected)
          << seed;
    }
  }
}

BACKEND_TEST(ExactSum, OfDoublesMatchesTheOracle) { expect_exact_sums<double>(on); }
BACKEND_TEST(ExactSum, OfFloatsMatchesTheOracle) { expect_exact_sums<float>(on); }

BACKEND_TEST(ExactSum, IsAnOrdinaryReducer) {
  using exact = sheaf::exact_sum<double>;
  const std::vector items{1e100, 1.0, -1e100, 0.5};
  double total = -1e-30;
  sheaf::parallel_reduce(
      on, sheaf::nd_range(14, 7), exact{},
      [] SHEAF_FN(sheaf::nd_item<1>, sheaf::combiner<exact> & acc) {
        acc += 1e200;
        acc += 1e-30;
        acc -= 1e200;
      },
      sheaf::onto(total));
  EXPECT_EQ(total, 13 * 1e-30);
  EXPECT_EQ(sheaf::reduce(on, items, sheaf::fuse(exact{}, sheaf::max<double>{})),
            std::tuple(1.5, 1e100));

  std::vector<double> prefixes(4);
  sheaf::inclusive_scan(on, items, prefixes, exact{});
  EXPECT_THAT(prefixes, testing::ElementsAre(1e100, 1e100, 1, 1.5));

  const sheaf::exact_partial_sum<double> partial;
  sheaf::exact_accumulator merged = sheaf::reduce(on, first(items, 2), partial);
  sheaf::reduce(on, first(items, 2, 2), partial, sheaf::onto(merged));
  EXPECT_EQ(merged.rounded(), 1.5);
}

#if !defined(__CUDACC__)
TEST(ExactSum, FollowsDataThatChangesItsScaleOnEachCpu) {
  std::vector<double> items;
  unsigned seed = 0;
  for (const int spread : {1, 1, 30, 0, 2000, 3, 3, 90, 1}) {
    std::vector<double> part = oracle::hard_items<double>(7001, spread, ++seed);
    items.insert(items.end(), part.begin(), part.end());
    items.resize(items.size() + 2500);
    // All but one item cancels, so each part shows in the sum's accumulator.
    for (std::size_t k = 1; k < part.size(); ++k) items.push_back(-part[k]);
    items.push_back(-part[0]);
    items.push_back(seed * 0x1p-1074);
  }
  for (const sheaf::cpu& cpu : all_cpus()) {
    std::fesetround(FE_UPWARD);
    const double total = sheaf::reduce(cpu, items, sheaf::exact_sum<double>{});
    std::fesetround(FE_TONEAREST);
    EXPECT_EQ(total, 45 * 0x1p-1074) << describe(cpu);
  }
}

TEST(ExactSum, CarriesBeforeItsLimbsOverflow) {
  for (const double item : {0x1.fffffffffffffp+957, -0x1.fffffffffffffp-3}) {
    sheaf::exact_accumulator total;
    total += item;
    for (int doublings = 1; doublings <= 62; ++doublings) {
      total += total;
      ASSERT_EQ(total.rounded(), std::ldexp(item, doublings));
    }
  }
}
#endif

}  // namespace
