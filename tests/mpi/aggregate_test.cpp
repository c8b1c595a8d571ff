#include <support/exact_oracle.hpp>

#include <map>

#include "ranks.hpp"

namespace {

using namespace support;
using sheaf::col;
using testing::HasSubstr;

using totals = std::map<std::string, double>;

const sheaf::query by_name{.aggregates = {{"total", col("x").sum()}}, .by = {"name"}};

struct rows {
  rows(int64_t count, int64_t groups) : x(noisy<double>(count)) {
    for (int64_t i = 0; i < count; ++i) names.push_back("group " + std::to_string(i * 7 % groups));
  }

  totals expected() const {
    std::map<std::string, std::vector<double>> items;
    for (std::size_t i = 0; i < x.size(); ++i) items[names[i]].push_back(x[i]);
    totals sums;
    for (const auto& [name, list] : items) sums[name] = oracle::exact_sum(list);
    return sums;
  }

  template <class E = sheaf::cpu>
  sheaf::table aggregated(const cut& own, bool shared, const E& on = E{{.threads = 2}}) const {
    const std::vector<std::string> own_names = own.of(names);
    const std::vector<double> own_x = own.of(x);
    sheaf::source part{{"name", own_names}, {"x", own_x}};
    return shared ? sheaf::mpi::aggregate_share(own.among.comm, on, std::move(part), by_name)
                  : sheaf::mpi::aggregate(own.among.comm, on, std::move(part), by_name);
  }

  std::vector<std::string> names;
  std::vector<double> x;
};

totals totals_of(const sheaf::table& result) {
  const auto names = result.values<std::string>("name");
  const auto sums = result.values<double>("total");
  EXPECT_TRUE(std::ranges::is_sorted(names));
  totals found;
  for (std::size_t k = 0; k < names.size(); ++k) found[names[k].value_or("")] = sums[k].value_or(0);
  EXPECT_EQ(found.size(), names.size());
  return found;
}

// Few groups take the tree. With 3,000, some cuts start on it and then outgrow it.
TEST(Aggregate, GivesEachGroupItsExactSumForAnyCut) {
  for (const int64_t groups : {3, 3000}) {
    const rows all(4000, groups);
    const totals expected = all.expected();
    for_each_cut({4000}, [&](const cut& own) {
      EXPECT_TRUE(totals_of(all.aggregated(own, false)) == expected);

      const totals share = totals_of(all.aggregated(own, true));
      EXPECT_TRUE(std::ranges::includes(expected, share));
      EXPECT_LE(std::ssize(share), (groups / own.among.size) + 150);
      std::vector<int> holders;
      for (const auto& [name, sum] : expected) holders.push_back(share.contains(name) ? 1 : 0);
      MPI_Allreduce(MPI_IN_PLACE, holders.data(), static_cast<int>(groups), MPI_INT, MPI_SUM,
                    own.among.comm);
      EXPECT_EQ(std::ranges::count(holders, 1), groups);
    });
  }
}

TEST(Aggregate, PutsAKeyOnTheSameRankWhateverTheOtherGroups) {
  const ranks world(MPI_COMM_WORLD);
  const totals many = totals_of(rows(5000, 5000).aggregated(cut_of(world, 5000, 0), true));
  for (const auto& [name, sum] : totals_of(rows(50, 50).aggregated(cut_of(world, 50, 0), true))) {
    EXPECT_TRUE(many.contains(name)) << name;
  }
}

TEST(Aggregate, TakesADeviceOnSomeRanks) {
  const rows all(500, 20);
  const cut own = cut_of(ranks(MPI_COMM_WORLD), 500, 0);
  const totals share = totals_of(all.aggregated(own, true));
  const auto check = [&](const auto& on) {
    EXPECT_EQ(totals_of(all.aggregated(own, false, on)), all.expected());
    EXPECT_EQ(totals_of(all.aggregated(own, true, on)), share);
  };
  if (own.among.rank == 1) {
    check(sheaf::device("opencl"));
  } else {
    check(sheaf::cpu{});
  }
}

TEST(Aggregate, TakesNoKeysAndNoRows) {
  const sheaf::query whole{.aggregates = {{"different", col("x").n_unique()}}};
  const std::vector<int64_t> all = counting<int64_t>(40'000);
  for_each_cut({0, 40'000}, [&](const cut& own) {
    const sheaf::cpu cpu;
    const std::vector<int64_t> x = own.of(all);
    const std::vector<std::optional<int64_t>> expected{own.items};
    EXPECT_EQ(
        sheaf::mpi::aggregate(own.among.comm, cpu, {{"x", x}}, whole).values<int64_t>("different"),
        expected);
    const sheaf::table share = sheaf::mpi::aggregate_share(own.among.comm, cpu, {{"x", x}}, whole);
    EXPECT_EQ(share.values<int64_t>("different"), expected);
  });
}

TEST(Aggregate, FailsOnEveryRank) {
  const ranks world(MPI_COMM_WORLD);
  const sheaf::cpu cpu;
  const sheaf::query sums{.aggregates = {{"total", col("x").sum()}}, .by = {"key"}};
  for (const int64_t groups : {2, 5000}) {
    const std::vector<int64_t> keys = counting<int64_t>(groups);
    const auto running = [&](const sheaf::query& asked, const sheaf::column& x) {
      return [&, asked, x] {
        sheaf::mpi::aggregate_share(world.comm, cpu, {{"key", keys}, x}, asked);
      };
    };
    const bool odd = world.rank == 3;
    sheaf::query other = sums;
    other.where = col("x") > 0;
    const std::vector<double> reals(groups);
    EXPECT_THAT(running(odd ? other : sums, {"x", keys}), refuses("disagree on the query"));
    EXPECT_THAT(running(sums, odd ? sheaf::column("x", reals) : sheaf::column("x", keys)),
                refuses("its columns' types"));
    EXPECT_THAT(running(sums, {odd ? "y" : "x", keys}), refuses(odd ? "'x'" : "rank 3 threw"));
    EXPECT_THAT(running(sums, {"x", std::span(keys).subspan(odd ? 1 : 0)}), refuses("rows, but"));

    std::vector<int64_t> large(groups);
    large[1] = INT64_MAX;
    EXPECT_THAT(running(sums, {"x", large}),
                testing::ThrowsMessage<std::runtime_error>(HasSubstr("does not fit int64")));
  }
}

TEST(Aggregate, FailsOnEveryRankIfOneCannotMerge) {
  const ranks world(MPI_COMM_WORLD);
  const sheaf::query asked{.aggregates = {{"rows", sheaf::count_rows()}}, .by = {"key"}};
  for (int culprit = 0; culprit < world.size; ++culprit) {
    // The culprit has no rows, so its limit is met only by the groups of the others.
    const std::vector<int64_t> keys = counting<int64_t>(world.rank == culprit ? 0 : 2000);
    const sheaf::run_options options{.memory_limit = world.rank == culprit ? 10'000 : INT64_MAX};
    EXPECT_NO_THROW(sheaf::partial(sheaf::cpu{}, {{"key", keys}}, asked, options));
    EXPECT_THAT(
        [&] { sheaf::mpi::aggregate(world.comm, sheaf::cpu{}, {{"key", keys}}, asked, options); },
        testing::ThrowsMessage<std::runtime_error>(HasSubstr("memory")));
  }
}

}  // namespace
