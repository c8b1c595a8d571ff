// Times sums across ranks beside an OpenMP reduction followed by MPI_Allreduce, beside Sheaf's own
// local one followed by that, and tiny ones beside a bare MPI_Allreduce. The arguments are counts
// of items for each rank. With the argument `traffic`, it counts what ranks send instead.
#include <fmt/format.h>
#include <omp.h>
#include <sheaf/mpi.hpp>

#include <mpi/traffic.hpp>

#include <algorithm>
#include <functional>
#include <string_view>
#include <vector>

#include "peer.hpp"

namespace {

using std::int64_t;

struct world {
  world() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  }

  sheaf::range<> own(int64_t each) const { return {each * rank, each * (rank + 1)}; }
  auto placed(int64_t each) const {
    return sheaf::mpi::part_of(sheaf::range(each * ranks), own(each));
  }

  int rank = 0;
  int ranks = 0;
};

template <class T>
T largest(T own, MPI_Datatype type) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, type, MPI_MAX, MPI_COMM_WORLD);
  return own;
}

double all_sum(double own) {
  double all = 0;
  MPI_Allreduce(&own, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return all;
}

using call = std::function<double()>;

double seconds_per_call(const call& run, int calls) {
  const double start = MPI_Wtime();
  for (int k = 0; k < calls; ++k) run();
  return largest((MPI_Wtime() - start) / calls, MPI_DOUBLE);
}

/// The calls take turns for 15 rounds of about 10 ms. Returns their medians, in microseconds.
std::vector<double> race(const std::vector<call>& calls) {
  constexpr std::size_t rounds = 15;
  std::vector<std::vector<double>> times(calls.size());
  for (std::size_t turn = 0; turn < rounds * calls.size(); ++turn) {
    const call& run = calls[turn % calls.size()];
    run();
    const auto count = static_cast<int>(std::clamp(0.01 / seconds_per_call(run, 4), 1.0, 2e4));
    times[turn % calls.size()].push_back(1e6 * seconds_per_call(run, count));
    omp_pause_resource_all(omp_pause_soft);  // Idle threads would spin through the next run.
  }
  std::vector<double> medians;
  for (auto& own : times) {
    std::ranges::sort(own);
    medians.push_back(own[rounds / 2]);
  }
  return medians;
}

/// What MPI takes for a message as long as the border of 1,000 items, beside one of a double.
void time_bare_messages(const world& all) {
  std::array<double, 176> own{};
  std::array<double, own.size()> total{};
  const auto long_one = [&] {
    return MPI_Allreduce(own.data(), total.data(), own.size(), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  };
  const std::vector<double> took = race({[] { return all_sum(1); }, long_one});
  if (all.rank != 0) return;
  fmt::print("\nA bare Allreduce takes {:.2f}, and one of {} bytes {:.1f} times that.\n", took[0],
             sizeof own, took[1] / took[0]);
}

void time_calls(const world& all, const std::vector<int64_t>& counts) {
  const sheaf::cpu cpu{{.threads = omp_get_max_threads()}};
  const sheaf::sum<double> sum;
  if (all.rank == 0) {
    fmt::print("{} ranks of {} threads, in microseconds\n\n", all.ranks, cpu.threads());
    fmt::print(
        "| Call | Items per rank | Sheaf | Ratio to OpenMP | To native OpenMP | To Sheaf and then "
        "Allreduce | Times a bare Allreduce |\n"
        "|---|--:|--:|--:|--:|--:|--:|\n");
  }
  for (const int64_t each : counts) {
    std::vector<double> x(each);
    for (int64_t i = 0; i < each; ++i) x[i] = 1.0 / static_cast<double>(i + all.rank + 1);
    const std::vector<double> y(x.rbegin(), x.rend());
    const auto product = [a = x.data(), b = y.data(), first = each * all.rank](int64_t i) {
      return a[i - first] * b[i - first];
    };
    const auto cell = [&](const char* name, const call& ours, const call& local,
                          peer_loop peer_loops::* loop) {
      const auto then_all = [&](const peer_loops& peer) {
        return [&] { return all_sum((peer.*loop)(x.data(), y.data(), each)); };
      };
      const std::vector<double> took =
          race({ours, then_all(portable_peer), then_all(native_peer),
                [&] { return all_sum(local()); }, [] { return all_sum(1); }});
      if (all.rank != 0) return;
      fmt::print("| {} | {} | {:.2f} | {:.2f} | {:.2f} | {:.2f} | {} |\n", name, each, took[0],
                 took[1] / took[0], took[2] / took[0], took[3] / took[0],
                 each <= 1000 ? fmt::format("{:.1f}", took[0] / took[4]) : "");
    };
    MPI_Comm comm = MPI_COMM_WORLD;
    const auto span_cell = [&](const char* name, const auto& r) {
      cell(
          name, [&] { return sheaf::mpi::reduce(comm, cpu, x, r); },
          [&] { return sheaf::reduce(cpu, x, r); }, &peer_loops::sum);
    };
    const auto dot_cell = [&](const char* name, const auto& space) {
      cell(
          name, [&] { return sheaf::mpi::parallel_reduce(comm, cpu, space, sum, product); },
          [&] { return sheaf::parallel_reduce(cpu, all.own(each), sum, product); },
          &peer_loops::dot);
    };
    span_cell("sum of a span", sum);
    dot_cell("dot", all.own(each));
    dot_cell("dot, `part_of`", all.placed(each));
    span_cell("`exact_sum` of a span", sheaf::exact_sum<double>{});
  }
  time_bare_messages(all);
}

template <class R>
void show_traffic(const world& all, int64_t each, const R& r) {
  const auto item = [](int64_t i) { return 1.0 / static_cast<double>(i + 1); };
  const traffic sent = traffic_of([&] {
    sheaf::mpi::parallel_reduce(MPI_COMM_WORLD, sheaf::cpu{}, all.placed(each), r, item);
  });
  const int64_t longest = largest(sent.longest, MPI_INT64_T);
  if (all.rank == 0) fmt::print(" {} |", longest);
}

void count_traffic(const world& all) {
  if (all.rank == 0) {
    fmt::print("The longest message among {} ranks, in bytes\n\n", all.ranks);
    fmt::print("| Items per rank | `sum` | one lane | `exact_sum` |\n|--:|--:|--:|--:|\n");
  }
  for (const int64_t each : {1, 1001, 1'000'001, 100'000'001}) {
    if (all.rank == 0) fmt::print("| {} |", each);
    show_traffic(all, each, sheaf::sum<double>{});
    show_traffic(all, each, sheaf::with_lanes<1>(sheaf::sum<double>{}));
    show_traffic(all, each, sheaf::exact_sum<double>{});
    if (all.rank == 0) fmt::print("\n");
  }
}

}  // namespace

int main(int argc, char** argv) try {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  if (argc > 1 && std::string_view(argv[1]) == "traffic") {
    count_traffic({});
  } else {
    std::vector<int64_t> counts;
    for (int k = 1; k < argc; ++k) counts.push_back(std::stoll(argv[k]));
    if (counts.empty()) counts = {1, 10, 100, 1000, 1'000'000, 30'000'000};
    time_calls({}, counts);
  }
  MPI_Finalize();
} catch (const std::exception& error) {
  static_cast<void>(std::fputs(error.what(), stderr));
  return 1;
}
