// Users' own types.
#include <map>
#include <memory>
#include <string>

#include "support/oracle.hpp"
#include "support/support.hpp"

namespace {

using namespace support;
using sheaf::range;

TEST(Custom, WithoutAnIdentityTheResultIsOptional) {
  const auto adding = sheaf::make_reducer<int>(std::plus<>{});
  for (const sheaf::cpu& cpu : all_cpus()) {
    const auto only = [&](int contributor) {
      return sheaf::parallel_reduce(cpu, range(10'000), adding, [=](int i, auto& acc) {
        if (i == contributor) acc.combine(7);
      });
    };
    EXPECT_EQ(only(5), 7);
    EXPECT_EQ(only(-1), std::nullopt);
    EXPECT_EQ(sheaf::reduce(cpu, std::vector<int>{}, adding), std::nullopt);
    EXPECT_EQ(sheaf::reduce(cpu, std::vector(1000, 2), adding), 2000);
  }
}

TEST(Custom, AbsentItemsKeepTheirPlaceInTheTree) {
  const auto values = noisy<double>(5001);
  std::vector<std::optional<double>> items(values.size());
  for (std::size_t i = 0; i < items.size(); i += 3) items[i] = values[i];
  const auto skipping = [](std::optional<double> a, std::optional<double> b) {
    if (a && b) return std::optional(*a + *b);
    return a ? a : b;
  };
  EXPECT_EQ(sheaf::reduce(sheaf::cpu{}, items, sheaf::make_reducer<double>(std::plus<>{})),
            oracle::reduce(items, 1, {}, skipping));
}

TEST(Custom, CommutativeReducersUseLanes) {
  const auto values = noisy<double>(5001);
  const auto adding = sheaf::make_reducer(0.0, std::plus<>{});
  const auto run = [&](auto reducer) {
    // The combiner of the plain reducer serves whatever its lanes.
    return sheaf::parallel_reduce(
        sheaf::cpu{}, range(values.size()), reducer,
        [&](std::size_t i, sheaf::combiner<std::remove_const_t<decltype(adding)>>& acc) {
          acc.combine(values[i]);
        });
  };
  EXPECT_EQ(run(adding), oracle::reduce(values, 1, 0.0, std::plus<>{}));
  EXPECT_EQ(run(sheaf::commutative(adding)), oracle::reduce(values, 32, 0.0, std::plus<>{}));
}

TEST(Custom, StringsAreJoinedInOrder) {
  for (const int n : {0, 1, 17, 300'000}) {
    std::string expected;
    for (const int i : range(n)) expected += std::to_string(i);
    for (const int threads : {1, 2, 3, 7}) {
      EXPECT_EQ(sheaf::parallel_reduce(sheaf::cpu{{.threads = threads}}, range(n),
                                       sheaf::make_reducer(std::string{}, std::plus<>{}),
                                       [](int i) { return std::to_string(i); }),
                expected);
    }
  }
}

struct word_counts {
  using value_type = std::map<int, int>;
  static constexpr bool commutative = true;
  static value_type identity() { return {}; }
  static void join(value_type& left, const value_type& right) {
    for (const auto& [word, count] : right) left[word] += count;
  }
};

TEST(Custom, AReducerStructMayHoldAContainer) {
  const auto counts =
      sheaf::parallel_reduce(sheaf::cpu{{.threads = 3}}, range(300'000), word_counts{},
                             [](int i, std::map<int, int>& acc) { ++acc[i % 3]; });
  EXPECT_EQ(counts, (std::map<int, int>{{0, 100'000}, {1, 100'000}, {2, 100'000}}));
}

struct boxed_sum {
  using value_type = std::unique_ptr<int>;
  static value_type identity() { return std::make_unique<int>(0); }
  static void join(value_type& left, const value_type& right) { *left += *right; }
};

TEST(Custom, AValueNeedNotBeCopyable) {
  const auto total = sheaf::parallel_reduce(sheaf::cpu{}, range(500'000), boxed_sum{},
                                            [](int, std::unique_ptr<int>& acc) { ++*acc; });
  EXPECT_EQ(*total, 500'000);
}

TEST(Custom, AValueNeedsNoDefaultConstructor) {
  struct metres {
    explicit metres(int from) : value(from) {}
    int value;
  };
  const auto longer = [](const metres& a, const metres& b) -> const metres& {
    return a.value < b.value ? b : a;
  };
  const auto result =
      sheaf::parallel_reduce(sheaf::cpu{}, range(777), sheaf::make_reducer(metres(0), longer),
                             [](int i) { return metres(i); });
  EXPECT_EQ(result.value, 776);
}

}  // namespace
