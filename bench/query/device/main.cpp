// Times sum(float64) and count by an int32 key on a device, under each strategy. On CUDA the
// columns are resident, and the rate stands beside that of a kernel that only reads them.
// Usage: device_query_bench [device] [rows]
#include <fmt/format.h>
#include <sheaf/query.hpp>

#include <algorithm>
#include <chrono>
#include <random>

#include "../../../src/device/jit/device.hpp"

namespace {

namespace jit = sheaf::detail::jit;
using sheaf::grouping;

double milliseconds(const std::function<void()>& work, int runs = 7) {
  std::vector<double> times(runs);
  for (double& one : times) {
    const auto start = std::chrono::steady_clock::now();
    work();
    one =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[runs / 2];
}

/// In GB/s.
double read_bandwidth(jit::device& on, jit::memory& block, std::uint64_t bytes) {
  const auto program = on.compile({R"(
SHEAF_ENTRY void read_all(SHEAF_GLOBAL uint4* items, sheaf_u64 count) {
  unsigned any = 0;
#pragma unroll 4
  for (sheaf_u64 k = sheaf_global_id(); k < count; k += sheaf_groups() * sheaf_group_size()) {
    const uint4 item = items[k];
    any |= item.x | item.y | item.z | item.w;
  }
  if (any == 1) items[0].x = 1;
})"});
  const auto kernel = program->find("read_all");
  const std::uint64_t count = bytes / 16;
  return 1e-6 * static_cast<double>(bytes) / milliseconds([&] {
           kernel->launch({16 * on.traits().compute_units, 512},
                          std::array<jit::argument, 2>{block, count});
           on.wait();
         });
}

class benchmark {
 public:
  benchmark(const std::string& name, std::size_t rows)
      : on_(name), raw_(jit::open(name)), keys_(rows), values_(rows) {
    for (double& one : values_) one = std::uniform_real_distribution<>(0, 100)(random_);
    resident_ = raw_->traits().speaks == jit::language::cuda;
    fmt::print("| {} ({}), {} rows {}. Times in ms.\n", raw_->traits().name, raw_->traits().driver,
               rows, resident_ ? "on the device" : "from the host");
    if (!resident_) return;
    key_block_ = raw_->allocate(4 * rows);
    value_block_ = raw_->allocate(8 * rows);
    value_block_->write(std::as_bytes(std::span(values_)), 0);
    bandwidth_ = read_bandwidth(*raw_, *value_block_, 8 * rows);
    fmt::print("| It reads {:.0f} GB/s.\n", bandwidth_);
  }

  void run(int groups) {
    for (int& one : keys_) one = static_cast<int>(random_() % std::max(groups, 1));
    std::vector<sheaf::column> columns{{"k", keys_}, {"x", values_}};
    sheaf::query asked{
        .aggregates = {{"sum", sheaf::col("x").sum()}, {"rows", sheaf::count_rows()}},
        .sort = false};
    if (groups > 0) asked.by = {"k"};
    const double on_cpu = milliseconds([&] { aggregate(on_.host, columns, asked); }, 3);
    if (resident_) move_to_device(columns);

    sheaf::device_report report;
    const auto time = [&](grouping strategy, int runs) {
      return milliseconds(
          [&] { aggregate(on_, columns, asked, {.strategy = strategy, .report = &report}); }, runs);
    };
    const double first = time(grouping::automatic, 1);
    const std::string first_call = report.compiled.empty() ? "" : fmt::format("{:.0f}", first);
    const double chosen = time(grouping::automatic, 7);
    const std::string strategy = report.strategies.back();
    const double shared_hashed = time(grouping::shared_hashed, 3);
    const double global_direct = time(grouping::global_direct, 3);
    const double global_hashed = time(grouping::global_hashed, 3);
    const double rate = 1e-6 * static_cast<double>(keys_.size() * (groups > 0 ? 12 : 8)) / chosen;
    fmt::print("| {} | {} | {:.2f} | {:.2f} | {:.2f} | {:.2f} | {:.2f} | {:.2f} | {} | {} |\n",
               groups, strategy, chosen, shared_hashed, global_direct, global_hashed,
               global_direct / chosen, on_cpu, first_call,
               resident_ ? fmt::format("{:.0f}%", 100 * rate / bandwidth_) : "");
  }

 private:
  void move_to_device(std::vector<sheaf::column>& columns) {
    key_block_->write(std::as_bytes(std::span(keys_)), 0);
    columns[0].data = key_block_->handle();
    columns[1].data = value_block_->handle();
    columns[0].gpu = columns[1].gpu = std::stoi(on_.id().substr(5));
  }

  sheaf::device on_;
  std::unique_ptr<jit::device> raw_;
  std::mt19937_64 random_{1};
  std::vector<int> keys_;
  std::vector<double> values_;
  bool resident_ = false;
  std::unique_ptr<jit::memory> key_block_;
  std::unique_ptr<jit::memory> value_block_;
  double bandwidth_ = 0;
};

}  // namespace

int main(int count, char** arguments) try {
  const std::string name = count > 1 ? arguments[1] : "opencl";
  benchmark all(name, count > 2 ? std::stoull(arguments[2]) : 20'000'000);
  fmt::print(
      "| Groups | Chosen | Its time | shared_hashed | global_direct | global_hashed | Against "
      "global_direct | On the CPU | First call | Of bandwidth |\n"
      "|---|---|---|---|---|---|---|---|---|---|\n");
  for (const int groups : {0, 4, 32, 100, 1000, 4000, 10'000, 20'000, 40'000, 100'000, 1'000'000})
    all.run(groups);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
