// `cuda` on the even ranks and `cpu` on the others.
#include "ranks.hpp"

namespace {

using namespace support;

template <class E>
void check_calls(const E& on, const cut& own, const std::vector<double>& all) {
  const std::vector<double> items = first(all, own.items);
  const sheaf::buffer<double> values(all);
  const double* const data = values.read(on).data();
  const auto item = [=] SHEAF_FN(int64_t i) { return data[i]; };
  const sheaf::sum<double> sum;
  MPI_Comm comm = own.among.comm;

  EXPECT_EQ(sheaf::mpi::parallel_reduce(comm, on, own.range(), sum, item),
            oracle::reduce(items, 32, 0.0, std::plus<>{}));

  const auto bins =
      sheaf::mpi::parallel_reduce(comm, on, own.range(), sheaf::array_of(1, sum),
                                  [=] SHEAF_FN(int64_t i, double* acc) { acc[0] += data[i]; });
  EXPECT_EQ(bins[0], oracle::reduce_in_runs(
                         own.items, sizeof(double), 32, 0.0,
                         [&](double& run, int64_t i) { run += all[i]; }, std::plus<>{}));

  std::vector<int> counts(2, 1);
  sheaf::mpi::parallel_reduce(
      comm, on, own.range(), sheaf::array_of(2, sheaf::sum<int>{}),
      [] SHEAF_FN(int64_t i, int* acc) { ++acc[i % 2]; }, sheaf::onto(std::span(counts)));
  EXPECT_THAT(counts, testing::ElementsAre(1 + ((own.items + 1) / 2), 1 + (own.items / 2)));

  sheaf::buffer<double> out(own.last - own.first);
  sheaf::mpi::inclusive_scan(comm, on, own.range(), out.write(on), sum, item);
  const std::vector<double> prefixes = oracle::prefixes(items, 0.0, std::plus<>{});
  EXPECT_EQ(first_difference(contents(out), first(prefixes, out.size(), own.first + 1)), -1);
}

TEST(MixedWithCuda, HasTheBitsOfOneProcess) {
  if (sheaf::cuda_devices().empty()) GTEST_SKIP() << "There is no GPU.";
  const sheaf::cuda gpu;
  const std::vector<double> all = noisy<double>(50'001);
  for_each_cut({0, 100, 50'001}, [&](const cut& own) {
    if (own.among.rank % 2 == 0) return check_calls(gpu, own, all);
    check_calls(sheaf::cpu{}, own, all);
  });
}

}  // namespace
