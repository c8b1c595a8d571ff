// Bad input on any one rank is an error on all of them, after which the communicator still works.
#include "ranks.hpp"

namespace {

using namespace support;
using testing::HasSubstr;
using testing::ThrowsMessage;

const sheaf::sum<double> sum;

struct one_or_throw {
  double operator()(int64_t i) const {
    if (i == bad) throw std::domain_error("a bad item");
    return 1;
  }
  int64_t bad = -1;
};

class Faults : public testing::Test {
 protected:
  void TearDown() override { EXPECT_EQ(sum_over(own(10)), 10 * world.size); }

  sheaf::range<> own(int64_t each) const { return {each * world.rank, each * (world.rank + 1)}; }
  template <class Space>
  double sum_over(const Space& space, one_or_throw body = {}) const {
    return sheaf::mpi::parallel_reduce(world.comm, cpu, space, sum, body);
  }
  template <class Call>
  void expect_thrown_by(int rank, const Call& call) const {
    if (world.rank == rank) {
      EXPECT_THAT(call, ThrowsMessage<std::domain_error>("a bad item"));
    } else {
      EXPECT_THAT(call, ThrowsMessage<sheaf::mpi::remote_error>(
                            HasSubstr("rank " + std::to_string(rank) + " threw: a bad item")));
    }
  }

  const ranks world{MPI_COMM_WORLD};
  const sheaf::cpu cpu{{.threads = 2}};
};

TEST_F(Faults, SlicesThatOverlapOrLeaveAGap) {
  for (const int64_t each : {10, 10'000}) {
    for (int culprit = 1; culprit < world.size; ++culprit) {
      EXPECT_EQ(sum_over(own(each)), each * world.size);
      const auto moved = [&](int by) {
        return [&, by] {
          sum_over(sheaf::range(own(each).front() + (world.rank == culprit ? by : 0),
                                own(each).back() + 1));
        };
      };
      const std::string pair = std::to_string(culprit - 1) + " and " + std::to_string(culprit);
      EXPECT_THAT(moved(1), refuses(("ranks " + pair + " leave a gap").c_str()));
      EXPECT_THAT(moved(-1), refuses(("ranks " + pair + " overlap").c_str()));
    }
  }
  EXPECT_THAT([&] { sum_over(sheaf::range<>(10)); }, refuses("overlap"));
  EXPECT_THAT(
      [&] { sum_over(world.rank == 2 ? sheaf::range<>() : own(10)); },
      refuses("ranks 1 and 3 leave a gap: one ends before index 20, and the next begins at 30"));
  EXPECT_THAT(
      [&] { sum_over(sheaf::range<>(own(10).front(), own(10).back() + 1, 1 + world.rank)); },
      refuses("not of one range"));
}

TEST_F(Faults, SlicesThatAreNotTheWhole) {
  const int items = 10 * world.size;
  const auto within = [&](int64_t first, int64_t last) {
    return [=, this] { sum_over(sheaf::mpi::part_of(sheaf::range(first, last), own(10))); };
  };
  EXPECT_THAT(within(0, items + 1), refuses("leave a gap"));
  EXPECT_THAT(within(-1, items), refuses("leave a gap"));
  EXPECT_THAT(within(0, items - 1), refuses("is no stretch of the whole"));
  EXPECT_THAT(within(1, items), refuses("is no stretch of the whole"));
  EXPECT_THAT(within(0, items + world.rank),
              refuses("disagree on the call, its reducer or the whole"));
}

TEST_F(Faults, RanksThatDisagree) {
  const auto bins = [&](int length) {
    sheaf::mpi::parallel_reduce(world.comm, cpu, own(10), sheaf::array_of(length, sum),
                                [](int64_t, std::span<double> all) { all[0] += 1; });
  };
  std::vector<double> values(10, 1.0);
  for (int culprit = 0; culprit < world.size; ++culprit) {
    const auto either = [&](const auto& odd) {
      return [&, odd] {
        if (world.rank == culprit) return odd();
        sheaf::mpi::reduce(world.comm, cpu, values, sum);
      };
    };
    EXPECT_THAT([&] { bins(world.rank == culprit ? 20'000 : 3); },
                refuses("disagree on the reducer's size"));
    EXPECT_THAT(either([&] { bins(3); }), refuses("disagree on the reducer's size"));
    EXPECT_THAT(
        either([&] { sheaf::mpi::reduce(world.comm, cpu, values, sheaf::product<double>{}); }),
        refuses("disagree on the call or its reducer"));
    EXPECT_THAT(either([&] { sheaf::mpi::inclusive_scan(world.comm, cpu, values, values, sum); }),
                refuses("disagree on the call or its reducer"));
  }
}

TEST_F(Faults, RanksThatDisagreeOnAVariancesDivisor) {
  const auto both = sheaf::fuse(sum, sheaf::moments<double>(world.rank == 1 ? 0 : 1));
  EXPECT_THAT([&] { sheaf::mpi::reduce(world.comm, cpu, noisy<double>(9), both); },
              refuses("disagree"));
}

TEST_F(Faults, ABodyThatThrows) {
  for (const int64_t each : {3, 10, 10'000}) {
    for (int culprit = 0; culprit < world.size; ++culprit) {
      for (const int64_t place : {int64_t{0}, each / 2, each - 1}) {
        const one_or_throw body{(each * culprit) + place};
        double result = 7;
        expect_thrown_by(culprit, [&] {
          sheaf::mpi::parallel_reduce(world.comm, cpu, own(each), sum, body, sheaf::into(result));
        });
        EXPECT_EQ(result, 7);
        std::vector<double> out(each);
        expect_thrown_by(culprit, [&] {
          sheaf::mpi::inclusive_scan(world.comm, cpu, own(each), out, sum, body);
        });
      }
    }
  }
}

TEST_F(Faults, ABodyThatThrowsInASharedRun) {
  // Runs have 64 items, so the first four ranks lie within one.
  const cut mine = cut_of(world, 1000, 1);
  for (const int64_t bad : {0, 4, 11, 12, 63, 64, 999}) {
    const auto body = [bad](int64_t i, std::span<double> all) { all[0] += one_or_throw{bad}(i); };
    const auto check = [&](const auto& space) {
      expect_thrown_by(static_cast<int>(std::min<int64_t>(bad / 3, world.size - 1)), [&] {
        sheaf::mpi::parallel_reduce(world.comm, cpu, space, sheaf::array_of(5, sum), body);
      });
    };
    check(mine.range());
    check(sheaf::mpi::part_of(sheaf::range(mine.items), mine.range()));
  }
}

TEST_F(Faults, AJoinThatThrowsBetweenRanks) {
  for (int most = 1; most < world.size; ++most) {
    const auto bounded = sheaf::make_reducer(0, [most](int a, int b) {
      if (a + b > most) throw std::domain_error("too much");
      return a + b;
    });
    EXPECT_THAT([&] { sheaf::mpi::reduce(world.comm, cpu, std::vector{1}, bounded); },
                ThrowsMessage<std::exception>(HasSubstr("too much")));
  }
}

// With one item on each rank, every join is between ranks, and the culprit's partner makes the
// same.
TEST_F(Faults, AJoinThatThrowsOnOneRankAlone) {
  for (int culprit = 0; culprit < world.size; ++culprit) {
    const auto fickle = sheaf::make_reducer(0.0, [&](double a, double b) {
      if (world.rank == culprit) throw std::domain_error("a bad item");
      return a + b;
    });
    const auto fails = [&](const auto& call) {
      EXPECT_THAT(call, ThrowsMessage<std::exception>(HasSubstr("a bad item")));
    };
    std::vector<double> values{1};
    fails([&] { sheaf::mpi::inclusive_scan(world.comm, cpu, values, values, fickle); });

    // The last rank's slice is new to it, so a second exchange follows the joins of the others.
    if (culprit > 1) continue;
    sheaf::mpi::reduce(world.comm, cpu, values, sum);
    values.resize(world.rank == world.size - 1 ? 77 + culprit : 1);
    fails([&] { sheaf::mpi::reduce(world.comm, cpu, values, fickle); });
  }
}

TEST_F(Faults, ArgumentsThatAreBadOnOneRank) {
  std::vector<double> out(world.rank == 3 ? 9 : 10);
  EXPECT_THAT(
      [&] { sheaf::mpi::inclusive_scan(world.comm, cpu, own(10), out, sum, one_or_throw{}); },
      refuses("the input has 10 items, but the output has 9"));
  EXPECT_THAT(
      [&] {
        sheaf::mpi::parallel_reduce(world.comm, cpu, own(30), sum, [](std::int8_t) { return 1.0; });
      },
      refuses("does not fit int8_t"));
}

TEST_F(Faults, CommunicatorsWithoutAnOrder) {
  const std::vector<double> none;
  EXPECT_THAT([&] { sheaf::mpi::reduce(MPI_COMM_NULL, cpu, none, sum); }, refuses("MPI_COMM_NULL"));
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm bridge = MPI_COMM_NULL;
  MPI_Comm_split(world.comm, world.rank % 2, 0, &half);
  MPI_Intercomm_create(half, 0, world.comm, 1 - (world.rank % 2), 0, &bridge);
  EXPECT_THAT([&] { sheaf::mpi::reduce(bridge, cpu, none, sum); }, refuses("intercommunicator"));
  MPI_Comm_free(&bridge);
  MPI_Comm_free(&half);
}

}  // namespace
