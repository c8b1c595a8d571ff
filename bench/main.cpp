// Times Sheaf beside its peers. Pick cells with --benchmark_filter='sum float/1000/'.
#include <benchmark/benchmark.h>
#include <omp.h>
#include <oneapi/tbb/global_control.h>

#include <chrono>
#include <thread>

#include "peers.hpp"
#include "report.hpp"

namespace bench {
namespace {

/// Libraries take turns, round after round, so that a slow spell of the machine hits them alike.
constexpr int rounds = 5;

/// Idle threads spin for a while, on cores that the next library needs.
void hand_over(const contender& next, index items) {
  static const contender* last = nullptr;
  if (last == &next && current_items == items) return;
  const auto uses_openmp = [](const contender* c) {
    return c != nullptr && (c->by == library::openmp || c->by == library::kokkos);
  };
  if (uses_openmp(last) && !uses_openmp(&next)) omp_pause_resource_all(omp_pause_soft);
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  last = &next;
  current_items = items;

  // Threads and caches warm up, unless one call is long enough not to notice.
  const auto warm = std::chrono::steady_clock::now() + std::chrono::milliseconds(5);
  while (items < most_items && std::chrono::steady_clock::now() < warm) next.run(items);
}

void register_cell(const operation& op, index items) {
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t k = 0; k < op.contenders.size(); ++k) {
      const contender& entry = op.contenders[k];
      if (entry.by == library::serial && items > 10'000) continue;
      benchmark::RegisterBenchmark(run_name(op, items, k).c_str(),
                                   [&entry, items](benchmark::State& state) {
                                     hand_over(entry, items);
                                     for ([[maybe_unused]] auto _ : state) entry.run(items);
                                   })
          ->UseRealTime()
          ->MinTime(0.008);
    }
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
#if defined(BENCH_KOKKOS)
  const Kokkos::ScopeGuard kokkos(Kokkos::InitializationSettings().set_disable_warnings(true));
#endif
  const tbb::global_control same_threads(tbb::global_control::max_allowed_parallelism,
                                         bench::cpu().threads());
  bench::add_bandwidth();
  bench::add_spans();
  bench::add_bodies();
  bench::add_composites();
  bench::add_scans();
  bench::add_loops();
  bench::add_exact();
  bench::add_untuned();

  const std::vector<bench::index> sizes{1'000,     10'000,     100'000,
                                        1'000'000, 10'000'000, bench::most_items};
  for (const bench::operation& op : bench::operations()) {
    for (const bench::index items : sizes) {
      if (op.kind != bench::family::limit || items == bench::most_items)
        bench::register_cell(op, items);
    }
  }
  bench::report report(sizes);
  benchmark::RunSpecifiedBenchmarks(&report);
}
