#include "ranks.hpp"

namespace {

using namespace support;

/// A rank's part of the prefixes of 0 to n items.
template <class T>
std::vector<T> part(const std::vector<T>& prefixes, const cut& own, int shift) {
  return first(prefixes, own.last - own.first, own.first + shift);
}

TEST(Scan, HasTheBitsOfOneProcessForAnyCut) {
  const std::vector<double> all = noisy<double>(5000);
  const sheaf::sum<double> sum;
  const std::vector<double> plain = oracle::prefixes(all, 0.0, std::plus<>{});
  const std::vector<double> after = oracle::prefixes<double>(all, 0.0, std::plus<>{}, 0.1);
  for_each_cut({0, 1, 2, 64, 101, 5000}, [&](const cut& own) {
    on_mixed(own, [&](const auto& on) {
      std::vector<double> out = own.of(all);
      double total = 0.1;
      sheaf::mpi::inclusive_scan(own.among.comm, on, out, out, sum, sheaf::into(total));
      EXPECT_EQ(first_difference(out, part(plain, own, 1)), -1);
      EXPECT_EQ(total, plain[own.items]);

      total = 0.1;
      sheaf::mpi::exclusive_scan(own.among.comm, on, own.of(all), out, sum, sheaf::onto(total));
      EXPECT_EQ(first_difference(out, part(after, own, 0)), -1);
      EXPECT_EQ(total, after[own.items]);
    });
  });
}

TEST(Scan, RunsABodyOnceAndKeepsOperandsInOrder) {
  const std::vector<affine> all = noisy_affines(700);
  const std::vector<affine> expected = oracle::prefixes(all, affine{}, std::multiplies<>{});
  for_each_cut({3, 700}, [&](const cut& own) {
    std::vector<int> calls(own.items);
    sheaf::buffer<affine> out(own.last - own.first);
    on_mixed(own, [&](const auto& on) {
      sheaf::mpi::inclusive_scan(own.among.comm, on, sheaf::range(own.first + 5, own.last + 5),
                                 out.write(on), sheaf::make_reducer<affine>(std::multiplies<>{}),
                                 [data = all.data(), count = calls.data()](int64_t i) {
                                   ++count[i - 5];
                                   return data[i - 5];
                                 });
    });
    EXPECT_EQ(first_difference(contents(out), part(expected, own, 1)), -1);
    EXPECT_THAT(own.of(calls), testing::Each(1));
  });
}

TEST(Scan, ReportsPositionsAmongAllRanks) {
  const std::vector<double> all = noisy<double>(300);
  std::vector<sheaf::indexed<double>> expected;
  for (auto end = all.begin(); end != all.end();) {
    const auto least = std::min_element(all.begin(), ++end);
    expected.push_back({*least, least - all.begin()});
  }
  for_each_cut({300}, [&](const cut& own) {
    std::vector<sheaf::indexed<double>> out(own.last - own.first);
    on_mixed(own, [&](const auto& on) {
      sheaf::mpi::inclusive_scan(own.among.comm, on, own.of(all), out, sheaf::argmin<double>{});
    });
    EXPECT_EQ(out, own.of(expected));
  });
}

TEST(Scan, RoundsAnExactSumOnlyForItsOutput) {
  std::vector<double> all(40, 1.0);
  all.front() = 1e100;
  all[30] = -1e100;
  std::vector<double> expected = counting<double>(40, -1);
  std::fill_n(expected.begin(), 30, 1e100);
  for_each_cut({40}, [&](const cut& own) {
    std::vector<double> out(own.last - own.first);
    on_mixed(own, [&](const auto& on) {
      sheaf::mpi::inclusive_scan(own.among.comm, on, own.of(all), out, sheaf::exact_sum<double>{});
    });
    EXPECT_EQ(out, own.of(expected));
  });
}

TEST(Scan, JoinsLargeValuesInTheSameTree) {
  const auto bracket = [](std::string a, const std::string& b) { return "(" + a + " " + b + ")"; };
  std::vector<std::string> all;
  for (const int i : counting<int>(70)) all.push_back(std::to_string(i));
  const auto expected = oracle::prefixes(all, std::string("none"), bracket);
  for_each_cut({70}, [&](const cut& own) {
    std::vector<std::string> out(own.last - own.first);
    sheaf::mpi::exclusive_scan(own.among.comm, sheaf::cpu{}, own.of(all), out,
                               sheaf::make_reducer(std::string("none"), bracket));
    EXPECT_EQ(out, part(expected, own, 0));
  });
}

}  // namespace
