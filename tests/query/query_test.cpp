// The C++ interface. tests/python has the tests of results over all types.
#include <sheaf/query.hpp>
#include <support/exact_oracle.hpp>
#include <support/support.hpp>

#include <cfenv>
#include <map>

namespace {

using namespace support;
using sheaf::col;
using testing::ElementsAre;

const sheaf::cpu cpu;

TEST(Query, GroupsPlainArrays) {
  const std::vector<std::string> names{"a name of more than fifteen bytes", "b", "b", "c"};
  const std::vector<double> prices{1e100, 0.5, 0.25, 7};
  const std::array<bool, 4> sold{true, true, true, false};
  const sheaf::table result = sheaf::aggregate(
      cpu, {{"name", names}, {"price", prices}, {"sold", sold}},
      {.aggregates =
           {{"total", col("price").sum()},
            {"rows", sheaf::count_rows()},
            {"fee",
             (sheaf::when(col("price") < 1).then(sheaf::decimal("0.05")).otherwise(2)).sum()},
            {"spread", col("price").var()}},
       .by = {"name"},
       .where = col("sold")});
  EXPECT_THAT(result.values<std::string>("name"), ElementsAre(names[0], "b"));
  EXPECT_THAT(result.values<double>("total"), ElementsAre(1e100, 0.75));
  EXPECT_THAT(result.values<int64_t>("rows"), ElementsAre(1, 2));
  EXPECT_THAT(result.values<std::string>("fee"), ElementsAre("2.00", "0.10"));
  EXPECT_THAT(result.values<double>("spread"), ElementsAre(std::nullopt, 0.03125));
  EXPECT_THAT([&] { result.values<double>("rows"); }, refuses("can't hold"));

  // A result is an Arrow stream, and so the source of another query.
  ArrowArrayStream stream;
  result.export_to(&stream);
  const sheaf::table again = sheaf::aggregate(cpu, &stream, {{{"longest", col("name").min()}}});
  EXPECT_THAT(again.values<std::string>("longest"), ElementsAre(names[0]));
  EXPECT_EQ(stream.release, nullptr);
}

TEST(Query, HasTheOraclesBitsOnEachCpuAndInAnyRoundingMode) {
  constexpr int rows = 300'000;
  for (const auto& [spread, groups] : {std::pair{10, 7}, {2000, 40'000}}) {
    const std::vector<double> values = oracle::hard_items<double>(rows, spread, spread);
    std::vector<int64_t> keys(rows);
    std::map<int64_t, std::vector<double>> sorted;
    for (int i = 0; i < rows; ++i) {
      // The range of keys grows, until a map won't do.
      keys[i] = (i / 3 * 7919LL % groups) * (i < rows / 2 ? 1 : 1000);
      sorted[keys[i]].push_back(values[i]);
    }
    std::vector<std::optional<double>> first_sums;
    for (auto group = sorted.begin(); group != sorted.end() && first_sums.size() < 300; ++group) {
      first_sums.emplace_back(oracle::exact_sum(group->second));
    }
    const sheaf::query asked{{{"sum", col("x").sum()}, {"most", (col("x") / 3).max()}}, {"k"}};
    const sheaf::table reference = sheaf::aggregate(cpu, {{"k", keys}, {"x", values}}, asked);
    EXPECT_EQ(first(reference.values<double>("sum"), first_sums.size()), first_sums);
    for (const sheaf::cpu& other : all_cpus()) {
      std::fesetround(FE_UPWARD);
      const sheaf::table result = sheaf::aggregate(other, {{"k", keys}, {"x", values}}, asked);
      std::fesetround(FE_TONEAREST);
      EXPECT_TRUE(result.values<double>("sum") == reference.values<double>("sum"))
          << describe(other);
      EXPECT_TRUE(result.values<double>("most") == reference.values<double>("most"))
          << describe(other);
    }
  }
}

// The count of aggregates decides how a group's row is cut into vectors.
TEST(Query, TakesAnyCountOfAggregatesOnEachCpu) {
  constexpr int groups = 37;
  std::vector<int> keys(3001);
  std::vector<int> values(keys.size());
  for (int row = 0; row < std::ssize(keys); ++row) {
    keys[row] = row % groups;
    values[row] = (row * 7919 % 1000) - 500;
  }
  for (const bool with_maxima : {false, true}) {
    sheaf::query asked{.by = {"key"}};
    std::vector<std::vector<int64_t>> expected;
    for (int k = 0; k < 11; ++k) {
      const bool greatest = with_maxima && k % 2 == 0;
      const sheaf::expr term = col("x") * (k + 2);
      asked.aggregates.emplace_back(std::to_string(k), greatest ? term.max() : term.sum());
      auto& own = expected.emplace_back(groups, greatest ? INT64_MIN : 0);
      for (std::size_t row = 0; row < keys.size(); ++row) {
        const int64_t item = values[row] * (k + 2);
        own[keys[row]] = greatest ? std::max(own[keys[row]], item) : own[keys[row]] + item;
      }
      for (const sheaf::cpu& other : all_cpus()) {
        const sheaf::table result = sheaf::aggregate(other, {{"key", keys}, {"x", values}}, asked);
        for (int j = 0; j <= k; ++j) {
          ASSERT_THAT(result.values<int64_t>(std::to_string(j)),
                      testing::ElementsAreArray(expected[j]));
        }
      }
    }
  }
}

TEST(Query, SpreadsManyGroupsOverPartitions) {
  constexpr int groups = 150'000;
  std::vector<int64_t> numbers;
  std::vector<std::string> names;
  std::vector<double> values;
  for (int i = 0; i < 2 * groups; ++i) {
    numbers.push_back(i * 7919LL % groups);
    names.emplace_back(numbers.back() % 20, 'n');
    values.push_back(i < groups ? 0.25 : static_cast<double>(numbers.back()));
  }
  std::vector<std::optional<double>> expected;
  expected.reserve(groups);
  for (int key = 1; key < groups; ++key) expected.emplace_back(key + 0.25);
  for (const std::vector<sheaf::named_expr>& by :
       {std::vector<sheaf::named_expr>{"k"}, {"k", "name"}}) {
    const sheaf::query asked{{{"sum", col("x").sum()}}, by, col("k") > 0};
    for (const sheaf::cpu_options options :
         {sheaf::cpu_options{1, sheaf::isa::baseline}, {3, sheaf::isa::avx2}, {}}) {
      const sheaf::table result = sheaf::aggregate(
          sheaf::cpu(options), {{"k", numbers}, {"name", names}, {"x", values}}, asked);
      EXPECT_TRUE(result.values<double>("sum") == expected);
    }
  }
}

TEST(Query, MergesPartialResultsThatTravelled) {
  const std::vector<std::string_view> keys{"x", "a key of more than fifteen bytes", "x"};
  const std::vector<std::uint64_t> values{UINT64_MAX, 2, 4};
  const sheaf::query asked{{{"distinct", col("v").n_unique()},
                            {"least", col("v").min()},
                            {"last", col("k").max()},
                            {"spread", col("v").std(0)}},
                           {"k"}};
  const sheaf::partial_result part = sheaf::partial(cpu, {{"k", keys}, {"v", values}}, asked);
  const std::array parts{part, sheaf::partial_result::from_bytes(part.to_bytes())};
  EXPECT_EQ(sheaf::merge(parts).finish().to_string(), part.finish().to_string());
  EXPECT_THAT(part.finish().values<int64_t>("distinct"), ElementsAre(1, 2));
}

}  // namespace
