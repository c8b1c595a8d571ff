#include "support/oracle.hpp"
#include "support/support.hpp"

namespace {

using namespace support;
using sheaf::range;

/// Remembers each way in which it was ever combined.
struct trail {
  enum way : std::uint8_t { by_join = 1, by_plus = 2, by_volatile_join = 4, by_volatile_plus = 8 };

  void operator+=(const trail& other) { ways |= other.ways | by_plus; }
  void operator+=(const volatile trail& other) volatile {
    ways = ways | other.ways | by_volatile_plus;
  }

  unsigned ways = 0;
};

struct without_join {
  using value_type = trail;
  void operator()(int /*index*/, trail& /*acc*/) const {}
};

struct with_join : without_join {
  static void join(trail& left, const trail& right) { left.ways |= right.ways | trail::by_join; }
};

struct with_both_joins : without_join {
  void join(trail& left, const trail& right) const { left.ways |= right.ways | mark; }
  static void join(volatile trail& left, const volatile trail& right) {
    left.ways = left.ways | right.ways | trail::by_volatile_join;
  }
  unsigned mark = trail::by_join;
};

TEST(Functor, JoinBeatsPlusEqualsAndVolatileIsNeverCalled) {
  for (const sheaf::cpu& cpu : all_cpus()) {
    for (const int n : {2, 100'000}) {
      EXPECT_EQ(sheaf::parallel_reduce(cpu, range(n), with_join{}).ways, trail::by_join);
      EXPECT_EQ(sheaf::parallel_reduce(cpu, range(n), with_both_joins{}).ways, trail::by_join);
      EXPECT_EQ(sheaf::parallel_reduce(cpu, range(n), without_join{}).ways, trail::by_plus);
    }
    EXPECT_EQ(sheaf::parallel_reduce(cpu, range(1), with_both_joins{}).ways, 0U);
  }
}

TEST(Functor, TheTrailWouldShowAVolatileCall) {
  volatile trail left;
  const volatile trail right;
  left += right;
  with_both_joins::join(left, right);
  const unsigned ways = left.ways;
  EXPECT_EQ(ways, trail::by_volatile_plus | trail::by_volatile_join);
}

struct adds {
  using value_type = double;
  void operator()(std::size_t i, double& acc) const { acc += x[i]; }
  const double* x;
};

struct joins_in_order : adds {
  static void join(double& left, const double& right) { left += right; }
};

struct joins_freely : joins_in_order {
  static constexpr bool commutative = true;
};

TEST(Functor, LanesFollowWhatItDeclares) {
  const auto values = noisy<double>(7001);
  const adds base{values.data()};
  const range all(values.size());
  const double in_lanes = oracle::reduce(values, 32, 0.0, std::plus<>{});
  EXPECT_EQ(sheaf::parallel_reduce(sheaf::cpu{}, all, base), in_lanes);
  EXPECT_EQ(sheaf::parallel_reduce(sheaf::cpu{}, all, joins_freely{{base}}), in_lanes);
  EXPECT_EQ(sheaf::parallel_reduce(sheaf::cpu{}, all, joins_in_order{base}),
            oracle::reduce(values, 1, 0.0, std::plus<>{}));
}

struct negated_max {
  using value_type = int;
  static void init(int& acc) { acc = -1000; }
  void operator()(int i, int j, int& acc) const { acc = std::max(acc, -1 - i - j); }
  static void join(int& left, const int& right) { left = std::max(left, right); }
  void final(int& acc) const {
    acc = -acc;
    ++*finals;
  }
  int* finals;
};

TEST(Functor, InitStartsItAndFinalRunsOnce) {
  for (const sheaf::cpu& cpu : all_cpus()) {
    int finals = 0;
    EXPECT_EQ(sheaf::parallel_reduce(cpu, sheaf::md_range(300, 300), negated_max{&finals}), 1);
    EXPECT_EQ(finals, 1);
    int slot = 99;
    sheaf::parallel_reduce(cpu, sheaf::md_range(0, 3), negated_max{&finals}, sheaf::into(slot));
    EXPECT_EQ(slot, 1000);
    EXPECT_EQ(finals, 2);
  }
}

}  // namespace
