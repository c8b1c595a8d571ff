// Data that steers a device down each of its paths. tests/python has all types and operators.
#include <cmath>
#include <thread>

#include "support.hpp"

namespace {

using namespace on_device;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

class Scan : public DeviceTest {};
ON_EACH_DEVICE(Scan);

double wobble(int64_t i) { return 100 * std::sin(static_cast<double>(i)); }

const sheaf::query basics{
    {{"rows", sheaf::count_rows()}, {"sum", col("x").sum()}, {"most", col("x").max()}}, {"k"}};

TEST_P(Scan, EachStrategyDoesAllTheWork) {
  // More entries than a block may have threads, and few that all threads fight over.
  for (const int groups : {3, 1500}) {
    rows given;
    given.add(
             "k", 100'000, [=](int64_t i) { return static_cast<int>(i * 7919 % groups); }, 50)
        .add("x", 100'000, wobble, 10);
    for (const auto& [strategy, name] : strategies) {
      const sheaf::device_report report =
          expect_same(kept("roomy", {.group_size = 128}), given, basics, strategy);
      EXPECT_THAT(report.strategies,
                  ElementsAre(groups > 3 && name == "shared_direct" ? testing::StartsWith("shared")
                                                                    : testing::StartsWith(name)));
      EXPECT_EQ(report.rows, 100'000);
      EXPECT_EQ(report.host_rows, 0);
      EXPECT_EQ(expect_same(cramped(), given, basics, strategy).host_rows, 0);
      EXPECT_EQ(expect_same(plain(), given, basics, strategy).host_rows, 0);
    }
    EXPECT_THAT(expect_same(cramped(), given, {basics.aggregates}).strategies,
                ElementsAre("no_keys"));
  }
}

TEST_P(Scan, ChoosesItsStrategyFromTheData) {
  const auto chosen = [](int64_t groups, int64_t step) {
    rows given;
    given.add("k", 30'000, [=](int64_t i) { return i * 7919 % groups * step; })
        .add("x", 30'000, wobble);
    return expect_same(cramped(), given, basics).strategies;
  };
  EXPECT_THAT(chosen(100, 1), ElementsAre("shared_direct"));
  EXPECT_THAT(chosen(100, 1'000'003), ElementsAre("shared_hashed"));
  // Shared memory holds a third of these.
  EXPECT_THAT(chosen(1100, 1), ElementsAre("shared_direct"));
  EXPECT_THAT(chosen(30'000, 1), ElementsAre("global_direct"));
  EXPECT_THAT(chosen(30'000, 1'000'003), ElementsAre("global_hashed"));

  rows sorted;
  sorted.add("k", 30'000, [](int64_t i) { return i / 8; }).add("x", 30'000, wobble);
  EXPECT_THAT(expect_same(cramped(), sorted, basics).strategies, ElementsAre("shared_hashed"));
}

TEST_P(Scan, FullTablesGrowAndKeepTheirCarries) {
  // One key takes enough of the largest limbs to pass 2^63, and then keys never repeat.
  constexpr int64_t head = 2'400'000;
  rows given;
  given.add("k", head + 50'000, [](int64_t i) { return i < head ? -1 : i * 1'000'003; })
      .add("x", head + 50'000, [](int64_t) { return (int64_t{1} << 42) - 1; })
      .add("y", head + 50'000, [](int64_t) { return 1 - (int64_t{1} << 42); });
  const sheaf::query asked{{{"x", col("x").mean()}, {"y", col("y").mean()}}, {"k"}};
  for (const grouping strategy : {grouping::shared_hashed, grouping::global_hashed}) {
    const sheaf::device_report report = expect_same(cramped(), given, asked, strategy);
    EXPECT_EQ(report.strategies.size(), 1);
    EXPECT_EQ(report.host_rows, 0);
  }
}

TEST_P(Scan, BrokenGuessesAreRevised) {
  constexpr int64_t count = 240'000;
  rows given;
  given.add("k", count, [](int64_t i) { return i / 500; }).add("x", count, [](int64_t i) {
    if (i > count - 9000 && i % 3 == 0) return i % 2 == 0 ? HUGE_VAL : -HUGE_VAL;
    return std::ldexp(wobble(i), static_cast<int>(i / 60'000 * 70 % 210));
  });
  // Nulls begin late.
  std::vector<std::uint8_t> validity(count / 8, 0xFF);
  std::fill_n(validity.begin() + 20'000, 100, 0x55);
  given.columns[1].validity = validity.data();
  const sheaf::device_report report = expect_same(cramped(), given, basics);
  EXPECT_GT(report.strategies.size(), 3);
  EXPECT_LT(report.host_rows, count / 100);
}

TEST_P(Scan, MisfitsSpillToTheHost) {
  // A few fit the list of spills, and many only the flags.
  for (const int one_in : {5000, 2}) {
    rows given;
    given.add("k", 50'000, [](int64_t i) { return i % 7; }).add("x", 50'000, [=](int64_t i) {
      return std::ldexp(wobble(i), i % one_in == 0 ? static_cast<int>(i * 31 % 2000) - 1000 : 0);
    });
    const sheaf::device_report report = expect_same(plain(), given, basics);
    EXPECT_GT(report.host_rows, 0);
    EXPECT_LE(report.host_rows, 50'000 / one_in);
  }
}

TEST_P(Scan, AKeyThatLooksLikeAFreePlaceIsAGroupToo) {
  rows given;
  given.add("k", 999, [](int64_t i) {
    return i % 3 == 0 ? static_cast<int64_t>(0xB7E151628AED2A6BU) : i % 3;
  });
  const sheaf::query asked{{{"distinct", col("k").n_unique()}}, {"k"}};
  EXPECT_EQ(expect_same(cramped(), given, asked).host_rows, 333);
}

TEST_P(Scan, DistinctValuesAndTextsOutgrowTheirTables) {
  rows given;
  given.add(
           "k", 90'000, [](int64_t i) { return std::string(i % 23, 'k'); }, 40)
      .add(
          "v", 90'000, [](int64_t i) { return i * i % 50'021; }, 40)
      .add("t", 90'000, [](int64_t i) { return std::to_string(i * i * i); }, 40);
  const sheaf::query asked{
      {{"distinct", col("v").n_unique()}, {"first", col("t").min()}, {"texts", col("t").count()}},
      {"k"},
      col("t") > "2"};
  EXPECT_EQ(expect_same(cramped(), given, asked).host_rows, 0);
}

TEST_P(Scan, NamesAndLiteralsReachNoKernel) {
  const sheaf::device on(GetParam());
  const std::string name = "*/ a column; /*";
  rows given;
  given.add(name, 5000, wobble)
      .add("v", 5000, [](int64_t i) { return i % 100; })
      .add("t", 5000, [](int64_t i) { return std::to_string(i % 9); });
  const auto with = [&](const sheaf::expr& limit, int whole,
                        const std::vector<sheaf::expr>& members, const char* text) {
    return sheaf::query{{{"a result", (col("v") * whole + 7).sum()}},
                        {},
                        (col(name) < limit) & ~col("v").is_in(members) & (col("t") != text)};
  };
  const sheaf::device_report first = expect_same(on, given, with(98765, 7, {54321}, "a text"));
  ASSERT_EQ(first.compiled.size(), 1);
  for (const char* secret : {"a column", "a result", "a text", "98765", "54321"})
    EXPECT_THAT(first.compiled[0], Not(HasSubstr(secret)));
  EXPECT_THAT(expect_same(on, given, with(0.5, -3, {1, 2, 3, 50}, "4")).compiled, ElementsAre());
}

TEST_P(Scan, HundredsOfColumnsAndLiteralsFit) {
  rows given;
  sheaf::expr total = 0;
  for (int k = 0; k < 130; ++k) {
    given.add(std::to_string(k), 300,
              [=](int64_t i) { return static_cast<std::int16_t>(i * k % 1000); });
    total = total + (k % 8 == 0 ? col(std::to_string(k)) * k : col(std::to_string(k)));
  }
  const sheaf::query asked{{{"sum", total.sum()}}, {}, col("1").is_in({3, 5, 200})};
  EXPECT_EQ(expect_same(kept("short", {.launch_rows = 100}), given, asked).host_rows, 0);
}

TEST_P(Scan, ErrorsAreTheCpusAndLeaveTheDeviceUsable) {
  rows given;
  given.add("k", 70'000, [](int64_t i) { return i == 65'432 ? INT64_MAX : i % 5; })
      .add("x", 70'000, wobble);
  const sheaf::expr next = col("k") + 1;
  EXPECT_THAT([&] { aggregate(cramped(), given.columns, {{{"sum", next.sum()}}}); },
              ThrowsMessage<std::overflow_error>(HasSubstr("does not fit int64")));
  // The host's steps see the row that the filter drops.
  expect_same(cramped(), given,
              {{{"sum", next.sum()}},
               {{"size", sheaf::when(next > 2).then("large").otherwise("small")}},
               col("k") < 9});

  struct stop {};
  const auto interrupt = [](int64_t read) {
    if (read > 0) throw stop{};
  };
  EXPECT_THROW(aggregate(cramped(), given.columns, basics, {.progress = interrupt}), stop);
  expect_same(cramped(), given, basics);
}

TEST_P(Scan, MemoryThatRunsOutIsNamed) {
  rows given;
  given.add("k", 200'000, [](int64_t i) { return i * 1'000'003; }).add("x", 200'000, wobble);
  const sheaf::device small(GetParam(), {.memory_bytes = 1 << 20});
  EXPECT_THAT([&] { aggregate(small, given.columns, basics); },
              ThrowsMessage<sheaf::device_error>(HasSubstr("is out of memory: a table of")));
  EXPECT_THROW(aggregate(plain(), given.columns, basics, {.memory_limit = 1 << 20}),
               sheaf::memory_limit_error);
  // The input may be larger than the device's memory.
  EXPECT_GT(expect_same(small, given, {basics.aggregates, {{"odd", col("k") % 2}}}).launches, 20);
}

TEST_P(Scan, ThreadsShareADevice) {
  rows given;
  given.add("k", 99'000, [](int64_t i) { return i % 100; }).add("x", 99'000, wobble);
  const sheaf::device& on = cramped();
  std::array<std::string, 3> results;
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (std::string& one : results)
      threads.emplace_back([&] { one = shown(aggregate(on, given.columns, basics)); });
  }
  EXPECT_THAT(results, Each(shown(aggregate(sheaf::cpu{}, given.columns, basics))));
}

TEST(Device, WhatIsMissingIsNamed) {
  EXPECT_THAT([] { sheaf::device("opencl:99"); },
              ThrowsMessage<sheaf::device_error>(HasSubstr("no device opencl:99")));
  EXPECT_THAT([] { sheaf::device("tpu"); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("unknown device 'tpu'")));
  using sheaf::detail::workspace_limits;
  EXPECT_THAT([] { workspace_limits({.doubles = false}, {}); },
              ThrowsMessage<sheaf::device_error>(HasSubstr("lacks doubles")));
  EXPECT_THAT([] { workspace_limits({.int64_atomics = false}, {}); },
              ThrowsMessage<sheaf::device_error>(HasSubstr("lacks 64-bit atomics")));
  EXPECT_THAT([] { workspace_limits({}, {.group_size = 48}); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("power of two, not 48")));
}

/// Small enough for Oclgrind and compute-sanitizer, which look for races.
TEST_P(Scan, SmallCaseOfEachPath) {
  const sheaf::device& on = kept("tiny", {16, 1024, {}, 700});
  rows given;
  given.add(
           "k", 1000, [](int64_t i) { return i < 700 ? i % 5 : i; }, 20)
      .add("x", 1000, [](int64_t i) { return i == 900 ? 1e300 : wobble(i); }, 10);
  sheaf::query asked = basics;
  asked.aggregates.emplace_back("distinct", col("k").n_unique());
  asked.aggregates.emplace_back("large", (col("k") * 1'000'000'000'000'000).mean());
  for (const auto& [strategy, name] : strategies) {
    EXPECT_EQ(expect_same(on, given, asked, strategy).host_rows, 1) << name;
    const std::vector parts(3, partial(sheaf::cpu{}, given.columns, asked));
    EXPECT_EQ(shown(merge(parts, {.strategy = strategy}, on).finish()),
              shown(merge(parts).finish()));
  }
  expect_same(on, given, {basics.aggregates});
}

}  // namespace
