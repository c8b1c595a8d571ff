// Each kind of reducer, with `cpu` and `sim` ranks side by side.
#include <support/exact_oracle.hpp>

#include <cfenv>
#include <map>

#include "ranks.hpp"

namespace {

using namespace support;

template <class Values, class R>
auto reduce_mixed(const cut& own, const Values& all, const R& r) {
  return on_mixed(
      own, [&](const auto& on) { return sheaf::mpi::reduce(own.among.comm, on, own.of(all), r); });
}

TEST(Reducers, KeepOperandsInOrder) {
  const std::vector<affine> all = noisy_affines(13'000);
  const auto chain = sheaf::make_reducer<affine>(std::multiplies<>{});
  for_each_cut({0, 1, 5, 100, 13'000}, [&](const cut& own) {
    const std::optional<affine> result = reduce_mixed(own, all, chain);
    EXPECT_EQ(result.has_value(), own.items > 0);
    EXPECT_EQ(result.value_or(affine{}),
              oracle::reduce(first(all, own.items), 1, affine{}, std::multiplies<>{}));
  });
}

TEST(Reducers, FusedPartsKeepTheirOwnLanes) {
  const std::vector<double> all = noisy<double>(13'000);
  const sheaf::sum<double> sum;
  const auto mixed = sheaf::fuse(sum, sheaf::with_lanes<4>(sum), sheaf::argmin<double>{});
  const auto alike = sheaf::fuse(sum, sheaf::max<double>{});
  for_each_cut({1, 77, 13'000}, [&](const cut& own) {
    const std::vector<double> items = first(all, own.items);
    const double in_32 = oracle::reduce(items, 32, 0.0, std::plus<>{});
    const auto least = std::ranges::min_element(items);
    EXPECT_EQ(reduce_mixed(own, all, mixed),
              std::tuple(in_32, oracle::reduce(items, 4, 0.0, std::plus<>{}),
                         sheaf::indexed<double>{*least, least - items.begin()}));
    EXPECT_EQ(reduce_mixed(own, all, alike), std::tuple(in_32, std::ranges::max(items)));
  });
}

TEST(Reducers, SlabsOfABoxReportPositionsInTheWhole) {
  constexpr int64_t plane = 9 * 11;
  const std::vector<double> all = noisy<double>(130 * plane);
  const auto both = sheaf::fuse(sheaf::sum<double>{}, sheaf::argmax<double>{});
  const auto body = [data = all.data()](int64_t i, int64_t j, int64_t k) {
    return data[((i - 1) * plane) + (j * 11) + k];
  };
  for_each_cut({2, 130}, [&](const cut& own) {
    const std::vector<double> items = first(all, own.items * plane);
    const auto most = std::ranges::max_element(items);
    const sheaf::md_range slab(sheaf::range(own.first + 1, own.last + 1), 9, 11);
    EXPECT_EQ(on_mixed(own,
                       [&](const auto& on) {
                         return sheaf::mpi::parallel_reduce(own.among.comm, on, slab, both, body);
                       }),
              std::tuple(oracle::reduce(items, 32, 0.0, std::plus<>{}),
                         sheaf::indexed<double>{*most, most - items.begin()}));
  });
}

TEST(Reducers, ArraysPassTheirRunsOn) {
  const std::vector<double> all = noisy<double>(70'000);
  const auto add = [](std::vector<double> left, const std::vector<double>& right) {
    for (std::size_t j = 0; j < left.size(); ++j) left[j] += right[j];
    return left;
  };
  const auto check = [&](const cut& own, std::size_t length) {
    const auto step = [data = all.data(), length](int64_t i, std::span<double> bins) {
      bins[i % length] += data[i];
    };
    const auto over = [&](const auto& on, const auto& space) {
      return sheaf::mpi::parallel_reduce(own.among.comm, on, space,
                                         sheaf::array_of(length, sheaf::sum<double>{}), step);
    };
    const std::vector<double> result =
        on_mixed(own, [&](const auto& on) { return over(on, own.range()); });
    const auto expected = oracle::reduce_in_runs(
        own.items, length * sizeof(double), 32, std::vector<double>(length),
        [&](std::vector<double>& bins, int64_t i) { step(i, bins); }, add);
    EXPECT_EQ(first_difference(result, expected), -1);
    const auto placed = sheaf::mpi::part_of(sheaf::range(own.items), own.range());
    EXPECT_EQ(first_difference(over(sheaf::cpu{}, placed), expected), -1);
  };
  for_each_cut({0, 1, 17, 1000, 1024, 70'000}, [&](const cut& own) { check(own, 7); });
  // These take more than one message.
  for_each_cut({40}, [&](const cut& own) { check(own, 9000); });
}

TEST(Reducers, ManyRunsFillTheirLanes) {
  using wide = many_affines<9>;
  constexpr int64_t items = (70 * 8192) + 5;
  const std::vector<affine> all = noisy_affines(1000);
  const auto step = [data = all.data()](int64_t i, wide& total) {
    total.maps[i % 9] = total.maps[i % 9] * data[i % 1000];
  };
  const wide expected = oracle::reduce_in_runs(
      items, sizeof(wide), 4, wide{}, [&](wide& total, int64_t i) { step(i, total); },
      std::multiplies<>{});
  const auto chain = sheaf::with_lanes<4>(sheaf::make_reducer(wide{}, std::multiplies<>{}));
  for_each_cut({items}, [&](const cut& own) {
    EXPECT_EQ(on_mixed(own,
                       [&](const auto& on) {
                         return sheaf::mpi::parallel_reduce(own.among.comm, on, own.range(), chain,
                                                            step);
                       }),
              expected);
  });
}

/// Its value has no form that Sheaf knows.
struct bracketing {
  struct value_type {
    std::string text;
  };
  static void join(value_type& left, const value_type& right) {
    left.text = "(" + left.text + " " + right.text + ")";
  }
  static std::string pack(const value_type& value) { return value.text; }
  static value_type unpack(std::string_view bytes) { return {std::string(bytes)}; }
};

TEST(Reducers, ValuesThatOwnMemoryTravel) {
  using tally = std::map<std::string, std::vector<int64_t>>;
  const auto merge = [](tally left, const tally& right) {
    for (const auto& [key, list] : right)
      left[key].insert(left[key].end(), list.begin(), list.end());
    return left;
  };
  const auto note = [](int64_t i, tally& seen) { seen[std::to_string(i % 3)].push_back(i); };
  const auto name = [](int64_t i) { return bracketing::value_type{std::to_string(i)}; };
  const auto bracket = [](std::string a, const std::string& b) {
    return a.empty() ? b : "(" + a + " " + b + ")";
  };
  const sheaf::cpu cpu{{.threads = 2}};
  for_each_cut({0, 3, 200}, [&](const cut& own) {
    tally expected;
    for (int64_t i = 0; i < own.items; ++i) note(i, expected);
    EXPECT_EQ(sheaf::mpi::parallel_reduce(own.among.comm, cpu, own.range(),
                                          sheaf::make_reducer(tally{}, merge), note),
              expected);
    const auto tree =
        sheaf::mpi::parallel_reduce(own.among.comm, cpu, own.range(), bracketing{}, name);
    EXPECT_EQ(tree ? tree->text : "",
              oracle::reduce_in_runs(
                  own.items, 0, 1, std::string(),
                  [&](std::string& run, int64_t i) { run = bracket(run, name(i).text); }, bracket));
  });
}

struct doubled_sum {
  using value_type = double;
  void operator()(int64_t i, double& total) const { total += items[i]; }
  static void final(double& total) { total *= 2; }
  const double* items;
};

TEST(Reducers, FunctorsFinishOnceInTheDefaultFloatMode) {
  const std::vector<double> all = noisy<double>(300);
  const double expected = 2 * oracle::reduce(all, 32, 0.0, std::plus<>{});
  for_each_cut({300}, [&](const cut& own) {
    std::fesetround(own.among.rank % 2 == 0 ? FE_UPWARD : FE_TOWARDZERO);
    const double result = sheaf::mpi::parallel_reduce(own.among.comm, sheaf::cpu{}, own.range(),
                                                      doubled_sum{all.data()});
    EXPECT_NE(std::fegetround(), FE_TONEAREST);
    std::fesetround(FE_TONEAREST);
    EXPECT_EQ(result, expected);
  });
}

TEST(Reducers, IntoAndOntoReachTheDevicesMemory) {
  const std::vector<int> ones(1000, 1);
  for_each_cut({0, 1000}, [&](const cut& own) {
    sheaf::buffer<int> slots(2, 10);
    on_mixed(own, [&](const auto& on) {
      int* const at = slots.read_write(on).data();
      sheaf::mpi::reduce(own.among.comm, on, own.of(ones), sheaf::sum<int>{}, sheaf::into(at));
      sheaf::mpi::reduce(own.among.comm, on, own.of(ones), sheaf::sum<int>{}, sheaf::onto(at + 1));
    });
    EXPECT_THAT(contents(slots), testing::ElementsAre(own.items, own.items + 10));
  });
}

std::vector<double> far_apart(std::size_t count) {
  std::vector<double> values = noisy<double>(count);
  for (std::size_t i = 0; i < count; ++i)
    values[i] = std::ldexp(values[i], static_cast<int>(i % 90));
  return values;
}

TEST(ExactSum, TakesAnyPartition) {
  constexpr int64_t side = 12;
  const std::vector<double> all = far_apart(side * side * side);
  const double expected = oracle::exact_sum<double>(all);
  const sheaf::exact_sum<double> sum;
  for_each_cut({side}, [&](const cut& own) {
    // Bars along the last axis, which each rank numbers from 0.
    const sheaf::md_range box(side, side, own.last - own.first);
    const auto body = [&, data = all.data() + own.first](int64_t i, int64_t j, int64_t k) {
      return data[(((i * side) + j) * side) + k];
    };
    const sheaf::range dealt(own.among.size - 1 - own.among.rank, std::ssize(all), own.among.size);
    on_mixed(own, [&](const auto& on) {
      EXPECT_EQ(sheaf::mpi::parallel_reduce(own.among.comm, on, box, sum, body), expected);
      EXPECT_EQ(sheaf::mpi::parallel_reduce(own.among.comm, on, dealt, sum,
                                            [data = all.data()](int64_t i) { return data[i]; }),
                expected);
    });
  });
}

TEST(ExactSum, CarriesItsExtremesAcrossRanks) {
  const double most = std::numeric_limits<double>::max();
  const double least = std::numeric_limits<double>::denorm_min();
  const double infinity = std::numeric_limits<double>::infinity();
  for_each_cut({5}, [&](const cut& own) {
    const sheaf::exact_sum<double> sum;
    EXPECT_EQ(reduce_mixed(own, std::vector{most, most, -least, -most, -most}, sum), -least);
    EXPECT_EQ(reduce_mixed(own, std::vector{1.0, 1.0, 1.0, 1.0, -infinity}, sum), -infinity);
    EXPECT_TRUE(
        std::isnan(reduce_mixed(own, std::vector{infinity, 1.0, 1.0, 1.0, -infinity}, sum)));
  });
}

TEST(ExactSum, IsAnOpForAllreduce) {
  const std::vector<double> all = far_apart(1000);
  for_each_cut({1000}, [&](const cut& own) {
    std::array<sheaf::exact_accumulator, 2> sums;
    for (const double item : own.of(all)) {
      sums[0] += item;
      sums[1] -= item;
    }
    MPI_Allreduce(MPI_IN_PLACE, sums.data(), 2, sheaf::mpi::exact_accumulator_type(),
                  sheaf::mpi::exact_sum_op(), own.among.comm);
    EXPECT_EQ(sums[0].rounded(), oracle::exact_sum<double>(all));
    EXPECT_EQ(sums[1].rounded(), -oracle::exact_sum<double>(all));
  });
}

}  // namespace
