#include "support/oracle.hpp"
#include "support/support.hpp"

namespace {

using namespace support;

/// `expected` holds the prefixes of 0 to at least n items.
template <class T, class R>
void expect_scans(const sheaf::cpu& cpu, const R& reducer, const std::vector<T>& items,
                  const std::vector<T>& expected, std::size_t n) {
  // The element past the end must stay as it is.
  std::vector<T> out(n + 1, items.back());
  T total{};
  sheaf::inclusive_scan(cpu, std::span(items.data(), n), std::span(out.data(), n), reducer,
                        sheaf::into(total));
  ASSERT_TRUE(std::equal(out.begin(), out.end() - 1, expected.begin() + 1)) << n << " items";
  ASSERT_EQ(out.back(), items.back());
  ASSERT_EQ(total, expected[n]);

  out = first(items, n);
  sheaf::exclusive_scan(cpu, out, out, reducer, sheaf::into(total));
  ASSERT_TRUE(std::equal(out.begin(), out.end(), expected.begin())) << n << " items in place";
  ASSERT_EQ(total, expected[n]);
}

TEST(ScanOrder, FloatSumsOfEveryShortLengthAndSomeLong) {
  const auto items = noisy<float>(300'000);
  const auto expected = oracle::prefixes(items, 0.0F, std::plus<>{});
  const auto cpus = all_cpus();
  for (std::size_t n = 0; n <= 4200 && !HasFatalFailure(); ++n) {
    expect_scans(cpus[n % cpus.size()], sheaf::sum<float>{}, items, expected, n);
  }
  for (const sheaf::cpu& cpu : cpus) {
    SCOPED_TRACE(describe(cpu));
    for (const std::size_t n : {4095U, 4096U, 8193U, 65'536U, 299'999U}) {
      expect_scans(cpu, sheaf::sum<float>{}, items, expected, n);
    }
  }
}

TEST(ScanOrder, NonCommutativeReducersKeepOperandsInOrder) {
  const auto items = noisy_affines(20'000);
  const auto expected = oracle::prefixes(items, affine{}, std::multiplies<>{});
  const auto chain = sheaf::make_reducer(affine{}, std::multiplies<>{});
  for (const sheaf::cpu& cpu : all_cpus()) {
    SCOPED_TRACE(describe(cpu));
    for (const std::size_t n : {0U, 1U, 2U, 3U, 4U, 5U, 1023U, 1024U, 1025U, 19'999U}) {
      expect_scans(cpu, chain, items, expected, n);
    }
  }
}

TEST(ScanOrder, BodiesOnThreadsThatReallyCame) {
  const auto items = noisy<double>(120'001);
  const auto expected = oracle::prefixes(items, 0.0, std::plus<>{}, std::optional(0.1));
  for (const std::size_t n : {1'000U, 120'001U}) {
    for (const int threads : {1, 2, 3, 7}) {
      std::vector<double> out(n);
      double running = 0.1;
      roll_call roll(threads);
      sheaf::inclusive_scan(
          sheaf::cpu{{.threads = threads}}, sheaf::range(n), out, sheaf::sum<double>{},
          [&](std::size_t i) {
            if (n < 2000 || i % 256 == 0) roll.attend();
            return items[i];
          },
          sheaf::onto(running));
      EXPECT_EQ(roll.present(), threads);
      EXPECT_EQ(out, first(expected, n, 1)) << n << " items on " << threads;
      EXPECT_EQ(running, expected[n]);
    }
  }
}

}  // namespace
