// Sums of doubles: their bits, how often a body runs, and what is sent.
#include "ranks.hpp"
#include "traffic.hpp"

namespace {

using namespace support;

const sheaf::sum<double> sum;

std::uint64_t expected_bits(const std::vector<double>& items) {
  return bits(oracle::reduce(items, 32, 0.0, std::plus<>{}));
}

/// Returns item i - origin, and counts its calls.
struct counted_read {
  double operator()(int64_t i) const {
    ++calls[i - origin];
    return items[i - origin];
  }
  const double* items;
  int* calls;
  int64_t origin = 0;
};

TEST(Sum, HasTheBitsOfOneProcessForAnyCut) {
  const std::vector<double> all = noisy<double>(70'001);
  for_each_cut({0, 1, 2, 31, 32, 33, 100, 257, 1000, 4097, 20'000, 70'001}, [&](const cut& own) {
    const std::uint64_t expected = expected_bits(first(all, own.items));
    std::vector<int> calls(own.items);
    // The second time, ranks have seen their slices, and start before they hear from the others.
    for (int time = 0; time < 2; ++time) {
      on_mixed(own, [&](const auto& on) {
        EXPECT_EQ(bits(sheaf::mpi::reduce(own.among.comm, on, own.of(all), sum)), expected);
        EXPECT_EQ(bits(sheaf::mpi::parallel_reduce(own.among.comm, on, own.range(), sum,
                                                   counted_read{all.data(), calls.data()})),
                  expected);
      });
    }
    EXPECT_THAT(own.of(calls), testing::Each(2));
  });
}

TEST(Sum, HasThePublishedBits) {
  std::vector<double> all(1'000'000);
  std::uint64_t state = 0x243F6A8885A308D3;
  for (double& draw : all) {
    state = (state * 6364136223846793005) + 1442695040888963407;
    draw = (static_cast<double>(state >> 11) - 0x1p52) / 0x1p52;
  }
  for_each_cut({std::ssize(all)}, [&](const cut& own) {
    const sheaf::cpu cpu{{.threads = 1 + (own.among.rank % 3)}};
    EXPECT_EQ(bits(sheaf::mpi::reduce(own.among.comm, cpu, own.of(all), sum)), 0x40618f71f6379388);
  });
}

TEST(Sum, RunsEachBodyOnceWhenOnlyAnotherRanksSliceMoves) {
  const std::vector<double> all = noisy<double>(50'000);
  const sheaf::cpu cpu;
  for_each_cut({500, 50'000}, [&](const cut& even) {
    for (const int64_t start : {0, 0, 1, 1, 2, 0}) {
      cut own = even;
      own.first = std::max(own.first, start);
      own.last = std::max(own.last, start);
      const std::uint64_t expected = expected_bits(first(all, own.items - start, start));
      std::vector<int> calls(own.items);
      EXPECT_EQ(bits(sheaf::mpi::parallel_reduce(own.among.comm, cpu,
                                                 sheaf::range(own.first - 7, own.last - 7), sum,
                                                 counted_read{all.data(), calls.data(), -7})),
                expected);
      EXPECT_THAT(own.of(calls), testing::Each(1));
      EXPECT_EQ(bits(sheaf::mpi::reduce(own.among.comm, cpu, own.of(all), sum)), expected);
    }
  });
}

TEST(Sum, TakesAnyStepAndPartOfAWhole) {
  const std::vector<double> all = noisy<double>(30'000);
  for_each_cut({0, 77, 10'000}, [&](const cut& own) {
    const int64_t top = (3 * own.items) - 1;
    std::vector<double> items;
    for (int64_t i = top; i >= 0; i -= 3) items.push_back(all[i]);
    const sheaf::range mine(top - (3 * own.first), top - (3 * own.last), -3);
    std::vector<int> calls(all.size());
    const counted_read body{all.data(), calls.data()};
    on_mixed(own, [&](const auto& on) {
      EXPECT_EQ(bits(sheaf::mpi::parallel_reduce(own.among.comm, on, mine, sum, body)),
                expected_bits(items));
      const auto placed = sheaf::mpi::part_of(sheaf::range<>(top, -1, -3), mine);
      EXPECT_EQ(bits(sheaf::mpi::parallel_reduce(own.among.comm, on, placed, sum, body)),
                expected_bits(items));
    });
  });
}

/// The messages of one exchange on 4 ranks.
constexpr int rounds = 2;

template <class Test>
void on_four_ranks(const Test& test) {
  for_each_size([&](const ranks& among) {
    if (among.size == 4) test(among);
  });
}

TEST(Traffic, IsOneExchangeInTheSteadyState) {
  const std::vector<double> all = noisy<double>(100'003);
  const sheaf::cpu cpu;
  on_four_ranks([&](const ranks& among) {
    const auto steady = [](const auto& call) {
      call();
      return traffic_of(call).messages;
    };
    for (const int64_t items : {7, 1001, 100'003}) {
      const cut own = cut_of(among, items, 0);
      std::vector<int> calls(items);
      const auto over = [&](const auto& space) {
        return [&, space] {
          sheaf::mpi::parallel_reduce(among.comm, cpu, space, sum,
                                      counted_read{all.data(), calls.data()});
        };
      };
      EXPECT_EQ(steady([&] { sheaf::mpi::reduce(among.comm, cpu, own.of(all), sum); }), rounds);
      EXPECT_EQ(traffic_of(over(sheaf::mpi::part_of(sheaf::range(items), own.range()))).messages,
                rounds);
      // A long slice of a bare range asks where it stands before its body runs.
      EXPECT_EQ(steady(over(own.range())), items < 10'000 ? rounds : 2 * rounds);
    }
  });
}

TEST(Traffic, IsOneExchangeForAnArrayIfNoRunIsShared) {
  on_four_ranks([&](const ranks& among) {
    const auto messages = [&](int64_t items) {
      const auto own = sheaf::mpi::part_of(sheaf::range(items), cut_of(among, items, 0).range());
      const auto call = [&] {
        EXPECT_EQ(
            sheaf::mpi::parallel_reduce(among.comm, sheaf::cpu{}, own, sheaf::array_of(1, sum),
                                        [](int64_t, std::span<double> all) { all[0] += 1; })[0],
            items);
      };
      return traffic_of(call).messages;
    };
    EXPECT_EQ(messages(1024), rounds);
    EXPECT_EQ(messages(1000), (2 * rounds) + (among.rank < 3 ? 1 : 0));
  });
}

TEST(Traffic, GrowsWithTheLogarithmOfTheItems) {
  const std::vector<double> all(4'000'003, 1.0);
  on_four_ranks([&](const ranks& among) {
    for (const int64_t items : {4003, 40'003, 400'003, 4'000'003}) {
      const std::vector<double> own = cut_of(among, items, 0).of(all);
      const auto call = [&] {
        EXPECT_EQ(sheaf::mpi::reduce(among.comm, sheaf::cpu{}, own, sum), items);
      };
      call();
      const double rows = (2 * std::log2(static_cast<double>(items) / 32)) + 2;
      EXPECT_LE(traffic_of(call).longest, 64 + (rows * 32 * sizeof(double)));
    }
  });
}

TEST(Traffic, LeavesTheUsersMessagesAlone) {
  const ranks world(MPI_COMM_WORLD);
  int got = -1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, world.comm, &request);
  EXPECT_EQ(sheaf::mpi::reduce(world.comm, sheaf::cpu{}, std::vector{1.0}, sum), world.size);
  MPI_Send(&world.rank, 1, MPI_INT, world.rank, 0, world.comm);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(got, world.rank);
}

}  // namespace
