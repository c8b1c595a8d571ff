#include <set>
#include <sstream>

#include "../../src/query/plan/program.hpp"
#include "../../src/verify/queries/checks.hpp"
#include "../../src/verify/queries/probe.hpp"
#include "support.hpp"

namespace {

using namespace support;

std::size_t checks_for(const verify::builtins& chosen, const verify::options& how = {}) {
  return verify::select(chosen, how).queries.size();
}

TEST(QueryChecks, ArePartOfARunThatNarrowsNothing) {
  EXPECT_EQ(checks_for({}), 9);
  EXPECT_TRUE(verify::select({}, {}).table);
  EXPECT_EQ(checks_for({}, {.widths = {1}}), 9);
  EXPECT_EQ(checks_for({}, {.widths = {4}}), 0);
  EXPECT_EQ(checks_for({.types = {"float"}}), 0);
  EXPECT_EQ(checks_for({{"exp"}}), 0);
}

TEST(QueryChecks, CanBeNamed) {
  EXPECT_EQ(checks_for({{"queries", "query_floats"}}), 9);
  EXPECT_FALSE(verify::select({{"queries"}}, {}).table);
  const verify::selection both = verify::select({{"query_floats", "exp"}}, {});
  EXPECT_EQ(both.queries.size(), 1);
  EXPECT_THAT(both.table.value_or(verify::builtins{}).functions, ElementsAre("exp"));
  EXPECT_THAT([] { checks_for({{"queries"}, {"float"}}); }, rejects("take no type"));
}

TEST(QueryChecks, SayWhatADeviceLacks) {
  EXPECT_EQ(verify::obstacle_to_queries({}, {}), "");
  EXPECT_EQ(verify::obstacle_to_queries({.doubles = false}, {}), "the device has no doubles");
  EXPECT_EQ(verify::obstacle_to_queries({.int64_atomics = false}, {}),
            "the device has no 64-bit atomics");
  EXPECT_THAT(verify::obstacle_to_queries({}, {.use_cache = false}), HasSubstr("only a worker"));
}

TEST(QueryChecks, HaveEveryOperator) {
  std::set<std::string> found;
  for (const verify::query_check& one : verify::query_checks) {
    const verify::probe made = verify::probe_named(one.name, {.samples = 0});
    if (one.kind != "operators" || made.most_host_rows > 0) continue;
    std::istringstream plan(explain(made.rows.view(), made.asked));
    for (std::string word; plan >> word;) found.insert(word.substr(0, word.find('(')));
  }
  constexpr std::array operators = {
      "add",        "subtract", "multiply", "divide",     "floor_divide", "truncating_divide",
      "modulo",     "abs",      "sqrt",     "floor",      "to_real",      "to_whole",
      "to_float32", "retype",   "less",     "less_equal", "equal",        "both",
      "either",     "is_null",  "choose",   "is_in",      "year",         "month"};
  // The two others are inputs and constants.
  static_assert(operators.size() + 2 == static_cast<std::size_t>(sheaf::detail::op::month) + 1);
  EXPECT_THAT(found, testing::IsSupersetOf(operators));
}

TEST(QueryChecks, DrawEdgeValuesNullsAndRowsThatFollowTheSeed) {
  const auto pairs = [](std::uint64_t seed) {
    const verify::probe made = verify::probe_named("query_floats", {.seed = seed});
    std::set<std::string> texts;
    for (std::size_t row = 0; row < made.rows.size(); ++row)
      texts.insert(made.rows.text("x", row) + " " + made.rows.text("y", row));
    return texts;
  };
  const std::set<std::string> first = pairs(1);
  EXPECT_THAT(first, testing::IsSupersetOf({"-0x0p+0 0x0p+0", "inf -inf", "nan nan", "null null",
                                            "0x0.0000000000001p-1022 0x1p-1"}));
  EXPECT_TRUE(first == pairs(1));
  EXPECT_FALSE(first == pairs(2));
}

TEST(QueryChecks, RunInTheCallersProcess) {
  const verify::report found = run(verify::builtins{{"query_no_keys"}}, {.samples = 300});
  EXPECT_TRUE(found.passed()) << found;
  EXPECT_EQ(found.results.at(0).inputs, verify::query_rows::edge_rows + 300);
}

}  // namespace
