// What the items of an nd_range can do together.
#include <support/backends.hpp>

#include <functional>

namespace {

using namespace support;

constexpr std::array group_sizes{1, 7, 32, 49, 256, 993, 1024};

BACKEND_TEST(Groups, NumberTheirItemsRowMajor) {
  const sheaf::nd_range space({4, 9, 14}, {2, 3, 7});
  sheaf::buffer<std::array<int64_t, 3>> out(space.size());
  const auto slots = out.write(on);
  sheaf::parallel_for(on, space, [=] SHEAF_FN(sheaf::nd_item<3> item) {
    const int64_t at = (((item.global_id(0) * 9) + item.global_id(1)) * 14) + item.global_id(2);
    slots[at] = {item.global_linear_id(), item.group_linear_id(), item.local_linear_id()};
    for (int d = 0; d < 3; ++d) {
      const bool consistent = item.group_id(d) == item.global_id(d) / item.local_range(d) &&
                              item.local_id(d) == item.global_id(d) % item.local_range(d) &&
                              item.global_range(d) == item.group_range(d) * item.local_range(d);
      if (!consistent || item.group_size() != 42) slots[at][0] = -1;
    }
  });
  std::vector<std::array<int64_t, 3>> expected;
  for (int at = 0; at < 4 * 9 * 14; ++at) {
    const int i = at / (9 * 14);
    const int j = at / 14 % 9;
    const int k = at % 14;
    expected.push_back(
        {at, (((i / 2 * 3) + (j / 3)) * 2) + (k / 7), (((i % 2 * 3) + (j % 3)) * 7) + (k % 7)});
  }
  EXPECT_EQ(contents(out), expected);
}

BACKEND_TEST(Groups, ShareScratchAcrossBarriers) {
  for (const int size : group_sizes) {
    sheaf::nd_range<1> space(9 * size, size);
    const auto flag_slot = space.add_scratch<char>(3);
    const auto row_slot = space.add_scratch<int64_t>(size);
    sheaf::buffer<int64_t> out(space.size());
    const std::span<int64_t> reversed = out.write(on);
    sheaf::parallel_for(on, space, [=] SHEAF_FN(sheaf::nd_item<1> item) {
      const auto row = item.scratch(row_slot);
      const int own = item.local_id(0);
      if (own == size - 1) item.scratch(flag_slot)[2] = 1;
      row[own] = item.global_id(0);
      for (int round = 0; round < 3; ++round) {
        item.barrier();
        const int64_t other = row[size - 1 - own];
        item.barrier();
        row[own] = other;
      }
      reversed[item.global_id(0)] = row[own] * item.scratch(flag_slot)[2];
    });
    std::vector<int64_t> expected(space.size());
    for (int i = 0; i < 9 * size; ++i) expected[i] = (i / size * size) + size - 1 - (i % size);
    EXPECT_EQ(contents(out), expected) << size;
  }
}

BACKEND_TEST(Groups, TransposeTilesInMoreThan48KiB) {
  sheaf::nd_range<2> space({24, 40}, {8, 8});
  const auto unused = space.add_scratch<char>(50 << 10);
  const auto slot = space.add_scratch<int>(64);
  sheaf::buffer<int> out(24 * 40);
  const std::span<int> turned = out.write(on);
  sheaf::parallel_for(on, space, [=] SHEAF_FN(sheaf::nd_item<2> item) {
    const auto tile = item.scratch(slot);
    const int i = item.local_id(0);
    const int j = item.local_id(1);
    item.scratch(unused)[item.local_linear_id()] = 0;
    tile[(i * 8) + j] = static_cast<int>(item.global_linear_id());
    item.barrier();
    turned[(((item.group_id(1) * 8) + i) * 24) + (item.group_id(0) * 8) + j] = tile[(j * 8) + i];
  });
  const std::vector<int> seen = contents(out);
  for (int at = 0; at < 24 * 40; ++at) ASSERT_EQ(seen[at], (at % 24 * 40) + (at / 24));
}

struct collected {
  double sum;
  affine product;
  affine inclusive;
  double exclusive;
  affine last;
  sheaf::indexed<double> least;
  bool operator==(const collected&) const = default;
};

BACKEND_TEST(Groups, ReduceScanAndBroadcastWithTheFlatBits) {
  const auto chain = sheaf::make_reducer(affine{}, std::multiplies<>{});
  for (const int size : group_sizes) {
    const std::vector<affine> maps = noisy_affines(static_cast<std::size_t>(2) * size);
    const sheaf::buffer<affine> in(maps);
    sheaf::buffer<collected> out(maps.size());
    const std::span<const affine> x = in.read(on);
    const std::span<collected> got = out.write(on);
    sheaf::parallel_for(on, sheaf::nd_range(2 * size, size), [=] SHEAF_FN(sheaf::nd_item<1> item) {
      const affine own = x[item.global_id(0)];
      got[item.global_id(0)] = {item.reduce(own.shift, sheaf::sum<double>{}),
                                item.reduce(own, chain),
                                item.inclusive_scan(own, chain),
                                item.exclusive_scan(own.shift, sheaf::sum<double>{}),
                                item.broadcast(own, size - 1),
                                item.reduce(own.shift, sheaf::argmin<double>{})};
    });

    std::vector<collected> expected;
    for (int group = 0; group < 2; ++group) {
      const std::vector<affine> own = first(maps, size, static_cast<std::size_t>(group) * size);
      std::vector<double> shifts(own.size());
      std::ranges::transform(own, shifts.begin(), &affine::shift);
      const auto products = oracle::prefixes(own, affine{}, std::multiplies<>{});
      const auto sums = oracle::prefixes(shifts, 0.0, std::plus<>{});
      const auto least = std::ranges::min_element(shifts);
      const double sum = oracle::reduce(shifts, 32, 0.0, std::plus<>{});
      const affine product = oracle::reduce(own, 1, affine{}, std::multiplies<>{});
      for (int k = 0; k < size; ++k) {
        expected.push_back(
            {sum, product, products[k + 1], sums[k], own.back(), {*least, least - shifts.begin()}});
      }
    }
    EXPECT_EQ(first_difference(contents(out), expected), -1) << size;
  }
}

BACKEND_TEST(Teams, ReduceAnInnerRangeWhateverTheirSize) {
  constexpr std::array lengths{0, 1, 31, 33, 100, 1000, 5001};
  const std::vector<affine> maps = noisy_affines(5001);
  const auto chain = sheaf::make_reducer(affine{}, std::multiplies<>{});
  std::vector<affine> expected;
  for (const int n : lengths) {
    std::vector<double> shifts(n);
    std::ranges::transform(first(maps, n), shifts.begin(), &affine::shift);
    expected.push_back(oracle::reduce(first(maps, n), 1, affine{}, std::multiplies<>{}));
    expected.push_back({oracle::reduce(shifts, 32, 0.0, std::plus<>{}), n * (n - 1) / 2.0});
  }

  const sheaf::buffer<affine> in(maps);
  const std::span<const affine> x = in.read(on);
  for (const int size : group_sizes) {
    sheaf::buffer<affine> out(expected.size());
    const std::span<affine> got = out.write(on);
    const sheaf::nd_range teams(lengths.size() * size, size);
    const auto counts = lengths;
    sheaf::parallel_for(on, teams, [=] SHEAF_FN(sheaf::nd_item<1> item) {
      const int64_t team = item.group_id(0);
      const sheaf::range inner(counts[team]);
      const affine product = item.parallel_reduce(inner, chain, [&](int i) { return x[i]; });
      const double sum = item.parallel_reduce(inner, sheaf::sum<double>{},
                                              [&](int i, double& acc) { acc += x[i].shift; });
      const int indices = item.parallel_reduce(inner, sheaf::sum<int>{}, [](int i) { return i; });
      if (item.local_id(0) != size - 1) return;
      got[2 * team] = product;
      got[(2 * team) + 1] = {sum, static_cast<double>(indices)};
    });
    EXPECT_EQ(first_difference(contents(out), expected), -1) << size;
  }
}

BACKEND_TEST(Teams, NestLoopsInAReduction) {
  for (const int size : {1, 7, 64}) {
    sheaf::nd_range<1> teams(8 * size, size);
    const auto slot = teams.add_scratch<int>(100);
    const int total = sheaf::parallel_reduce(
        on, teams, sheaf::sum<int>{}, [=] SHEAF_FN(sheaf::nd_item<1> item, int& acc) {
          const auto numbers = item.scratch(slot);
          item.parallel_for(sheaf::range(100), [&](int i) { numbers[i] = i; });
          const int inner = item.parallel_reduce(sheaf::range(99, -1, -1), sheaf::sum<int>{},
                                                 [&](int i) { return numbers[i]; });
          if (item.local_id(0) == 0) acc += inner;
        });
    EXPECT_EQ(total, 39600);
  }
}

struct warp_findings {
  std::uint32_t thirds;
  std::uint32_t odd_lanes;
  affine mirrored;
  int total;
  int neighbour;
  bool operator==(const warp_findings&) const = default;
};

std::vector<warp_findings> expected_findings(int size) {
  std::vector<warp_findings> expected;
  for (int id = 0; id < 2 * size; ++id) {
    const int rank = id % size;
    const int begin = rank / 32 * 32;
    const int end = std::min(begin + 32, size);
    warp_findings own{0, 0, {1, 0.5 * (begin + end - 1 - rank)}, end - rank, begin};
    for (int other = begin; other < end; ++other) {
      if (other % 3 == 0) own.thirds |= 1U << (other - begin);
      if (other % 2 == 1 && rank % 2 == 1) own.odd_lanes |= 1U << (other - begin);
    }
    expected.push_back(own);
  }
  return expected;
}

BACKEND_TEST(Warps, VoteAndShuffle) {
  for (const int size : {1, 7, 49, 64}) {
    sheaf::nd_range<1> space(2 * size, size);
    const auto slot = space.add_scratch<int>(size);
    sheaf::buffer<warp_findings> out(space.size());
    const std::span<warp_findings> got = out.write(on);
    sheaf::parallel_for(on, space, [=] SHEAF_FN(sheaf::nd_item<1> item) {
      const int rank = item.local_id(0);
      const int lanes = item.warp() == size / 32 ? size % 32 : 32;
      warp_findings own{item.ballot(rank % 3 == 0), 0, {}, 1, 0};
      if (rank % 2 == 1) own.odd_lanes = item.ballot(true, 0xAAAA'AAAA);
      own.mirrored = item.shuffle(affine{1, 0.5 * rank}, lanes - 1 - item.lane());
      for (int gap = 1; gap < 32; gap *= 2) {
        const int other = item.shuffle_down(own.total, gap);
        if (item.lane() + gap < lanes) own.total += other;
      }
      item.scratch(slot)[rank] = rank;
      item.warp_barrier();
      own.neighbour = item.scratch(slot)[rank - item.lane()];
      got[item.global_id(0)] = own;
    });

    EXPECT_EQ(first_difference(contents(out), expected_findings(size)), -1) << size;
  }
}

BACKEND_TEST(Groups, ThatAreTooLargeAreRefused) {
  const auto nothing = [] SHEAF_FN(sheaf::nd_item<2>) {};
  const sheaf::nd_range space({64, 64}, {32, 64});
  EXPECT_THAT([&] { sheaf::parallel_for(on, space, nothing); },
              refuses("sheaf::parallel_for: a group of 2048 items is too large"));
}

DEVICE_TEST(Groups, WithTooMuchScratchOrTooManyAreRefused) {
  const auto nothing = [] SHEAF_FN(sheaf::nd_item<1>) {};
  sheaf::nd_range<1> space(64, 32);
  static_cast<void>(space.add_scratch<double>(1 << 17));
  EXPECT_THAT([&] { sheaf::parallel_for(on, space, nothing); },
              refuses("scratch of 1048576 bytes is too large"));
  EXPECT_THAT([&] { sheaf::parallel_for(on, sheaf::nd_range(int64_t{1} << 31, 1), nothing); },
              refuses("2147483648 blocks are too many"));
}

}  // namespace
