// Partial tables, each loaded into one block's shared memory and merged, equal the host's merge.
#include <cmath>

#include "support.hpp"

namespace {

using namespace on_device;
using testing::ElementsAre;

class Merge : public DeviceTest {
 protected:
  static sheaf::device_report expect_same_merge(const sheaf::device& on,
                                                const std::vector<sheaf::partial_result>& parts,
                                                grouping strategy) {
    sheaf::device_report report;
    const sheaf::table result =
        merge(parts, {.strategy = strategy, .report = &report}, on).finish();
    const sheaf::table expected = merge(parts).finish();
    EXPECT_TRUE(shown(result) == shown(expected)) << result.to_string() << expected.to_string();
    expect_nvrtc_takes(report);
    return report;
  }

  /// Every `step`th entry is occupied, from a place of each table's own. The first table has both
  /// ends too, so that there are just so many entries.
  template <class T>
  static std::vector<sheaf::partial_result> tables(int count, int entries, int step,
                                                   const sheaf::query& asked) {
    std::mt19937_64 random((count * 1000) + entries + step);
    const auto draw = [&random](int64_t) {
      const auto bits = static_cast<int64_t>(random());
      // Sums of 64-bit integers must fit.
      return std::integral<T> ? static_cast<T>(bits >> 12)
                              : static_cast<T>(std::ldexp(bits >> 12, -45));
    };
    std::vector<sheaf::partial_result> parts;
    for (int k = 0; k < count; ++k) {
      std::vector<int> keys = k == 0 ? std::vector{0, entries - 1} : std::vector<int>{};
      for (int key = k % 3 % entries; key < entries; key += step)
        keys.insert(keys.end(), {key, key});
      rows given;
      given.add("k", std::ssize(keys), [&](int64_t i) { return keys[i]; })
          .add("x", std::ssize(keys), draw, 4);
      parts.push_back(partial(sheaf::cpu{}, given.columns, asked));
    }
    return parts;
  }

  static sheaf::query in_order(int turn) {
    std::vector<sheaf::named_expr> all{{"count", col("x").count()},
                                       {"sum", col("x").sum()},
                                       {"min", col("x").min()},
                                       {"max", col("x").max()},
                                       {"mean", col("x").mean()}};
    std::shuffle(all.begin(), all.end(), std::minstd_rand(turn + 1));
    return {all, {"k"}};
  }
};
ON_EACH_DEVICE(Merge);

TEST_P(Merge, TablesOfEachNumberSizeDensityAndType) {
  const std::array makers{tables<std::int8_t>, tables<std::int16_t>, tables<std::int32_t>,
                          tables<int64_t>,     tables<float>,        tables<double>,
                          tables<std::uint8_t>};
  const sheaf::device& on = kept("wide", {.group_size = 256});
  int turn = 0;
  for (const int count : {2, 3, 4, 5, 6, 7, 8, 16, 32, 64, 128}) {
    for (const int entries : {1, 2, 13, 31, 32, 33, 255, 257, 1023, 1024, 1025}) {
      for (const int step : {2, 3, 5, 7, 11, 13}) {
        SCOPED_TRACE(testing::Message() << count << " tables of " << entries << ", step " << step);
        const auto parts = makers.at(turn % makers.size())(count, entries, step, in_order(turn));
        const sheaf::device_report report =
            expect_same_merge(++turn % 5 == 0 ? plain() : on, parts, grouping::shared_direct);
        EXPECT_THAT(report.strategies, ElementsAre("shared_direct"));
        ASSERT_EQ(report.host_rows, 0);
      }
    }
  }
}

TEST_P(Merge, TablesAtTheLimitOfSharedMemory) {
  for (const sheaf::device* on : {&plain(), &cramped()}) {
    // The rows, the nulls, one limb and two extremes.
    const auto limit =
        static_cast<int>(on->workspaces().take()->limits.shared_bytes / (5 * sizeof(int64_t)));
    for (const int entries : {limit - 1, limit, limit + 1}) {
      const sheaf::device_report report = expect_same_merge(
          *on, tables<std::int16_t>(5, entries, 3, in_order(entries)), grouping::shared_direct);
      // Past the limit, a block's table hands some entries on to the global one.
      EXPECT_THAT(report.strategies,
                  ElementsAre(testing::StartsWith(entries <= limit ? "shared_direct" : "shared_")));
      EXPECT_EQ(report.host_rows, 0);
    }
  }
}

TEST_P(Merge, AnyKeysAndCellsUnderEachStrategy) {
  const sheaf::query asked{{{"var", col("x").var()},
                            {"distinct", col("v").n_unique()},
                            {"last", col("t").max()},
                            {"least", col("v").min()},
                            {"mean", col("v").mean()}},
                           {"t", {"odd", col("v") % 3}}};
  std::vector<sheaf::partial_result> parts;
  for (int k = 0; k < 4; ++k) {
    rows given;
    given.add(
             "t", 500 * k, [=](int64_t i) { return std::string(i % (20 + k), 't'); }, 9)
        .add(
            "v", 500 * k,
            [](int64_t i) { return static_cast<std::uint64_t>(i) * 0x9E3779B97F4A7C15U; }, 9)
        .add(
            "x", 500 * k,
            [](int64_t i) {
              return i == 700 ? HUGE_VAL
                              : std::ldexp(std::sin(i), i == 1200 ? -900 : 600 * int{i == 1490});
            },
            9);
    parts.push_back(partial(sheaf::cpu{}, given.columns, asked));
  }
  for (const auto& [strategy, name] : strategies) {
    const sheaf::device_report report =
        expect_same_merge(kept("wide", {.group_size = 256}), parts, strategy);
    EXPECT_THAT(report.strategies, ElementsAre(name));
    // One group has a value far below the others, and one far above.
    EXPECT_EQ(report.host_rows, 2);
  }
  expect_same_merge(cramped(), {parts[0], parts[0]}, grouping::automatic);
}

}  // namespace
