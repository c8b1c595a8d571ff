#include "report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>

namespace bench {
namespace {

constexpr double absent = std::numeric_limits<double>::infinity();

struct cell {
  double of(library by) const { return seconds[static_cast<std::size_t>(by)]; }
  double ratio() const {
    return std::min(
               {of(library::openmp), of(library::tbb), of(library::stl), of(library::kokkos)}) /
           of(library::sheaf);
  }
  double bytes_per_second(library by) const {
    return static_cast<double>(items * op->bytes_read) / of(by);
  }

  const operation* op;
  index items;
  std::array<double, library_names.size()> seconds;
};

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

template <class Ratio>
double geometric_mean(const std::vector<cell>& cells, Ratio ratio) {
  double logs = 0;
  int count = 0;
  for (const cell& c : cells) {
    if (!std::isfinite(ratio(c))) continue;
    logs += std::log(ratio(c));
    ++count;
  }
  return std::exp(logs / count);
}

void print_times(const std::vector<cell>& cells) {
  fmt::print("\n| Microseconds per call | Items | {} | Ratio |\n|---|{}\n",
             fmt::join(library_names, " | "), "--:|--:|--:|--:|--:|--:|--:|--:|");
  for (const cell& c : cells) {
    fmt::print("| {:<24}| {:.0e} |", c.op->name, static_cast<double>(c.items));
    for (const double seconds : c.seconds) {
      fmt::print("{:>10} |", seconds == absent ? "" : fmt::format("{:.2f}", seconds * 1e6));
    }
    fmt::print("{:>6.2f} |\n", c.ratio());
  }
}

void print_ratios(const std::vector<cell>& cells, double bandwidth) {
  fmt::print("\nThe fastest peer's time over Sheaf's, by size, and the share of read bandwidth:\n");
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const cell& c = cells[i];
    if (i == 0 || cells[i - 1].op != c.op) fmt::print("\n| {:<24}|", c.op->name);
    fmt::print("{:>6.2f} |", c.ratio());
    if (c.items == most_items && c.op->bytes_read > 0 && bandwidth > 0) {
      fmt::print("{:>4.0f}% |", 100 * c.bytes_per_second(library::sheaf) / bandwidth);
    }
  }
  fmt::print("\n\n");
}

void print_summary(std::string_view title, const std::vector<cell>& cells) {
  if (cells.empty()) return;
  const cell& worst = *std::ranges::min_element(cells, {}, &cell::ratio);
  fmt::print("{}: {:.2f}x the fastest peer (geometric mean of {} cells)", title,
             geometric_mean(cells, std::mem_fn(&cell::ratio)), cells.size());
#if defined(BENCH_KOKKOS)
  fmt::print(", {:.2f}x Kokkos", geometric_mean(cells, [](const cell& c) {
               return c.of(library::kokkos) / c.of(library::sheaf);
             }));
#endif
  fmt::print(".\n  Cells under 1: {}, under 0.95: {}. Worst: {:.2f} ({}, {:.0e} items).\n",
             std::ranges::count_if(cells, [](const cell& c) { return c.ratio() < 1; }),
             std::ranges::count_if(cells, [](const cell& c) { return c.ratio() < 0.95; }),
             worst.ratio(), worst.op->name, static_cast<double>(worst.items));
}

}  // namespace

std::string run_name(const operation& op, index items, std::size_t contender) {
  return fmt::format("{}/{}/{}/{}", op.name, items,
                     library_names[static_cast<std::size_t>(op.contenders[contender].by)],
                     contender);
}

bool report::ReportContext(const Context& /*context*/) {
  fmt::print("{} threads, compiler {}, flags {}\n", cpu().threads(), __VERSION__, BENCH_FLAGS);
#if defined(BENCH_KOKKOS)
  fmt::print("Kokkos {}\n", BENCH_KOKKOS);
#else
  fmt::print("Kokkos is absent: put version 4 on CMAKE_PREFIX_PATH to time it too.\n");
#endif
  return true;
}

void report::ReportRuns(const std::vector<Run>& runs) {
  for (const Run& run : runs) {
    const std::string& name = run.run_name.function_name;
    const std::string op = name.substr(0, name.find('/'));
    const auto next = seconds_.lower_bound(op + '/');
    if (next == seconds_.end() || !next->first.starts_with(op + '/')) {
      fmt::print(stderr, "timing {}\n", op);
    }
    seconds_[name].push_back(run.real_accumulated_time / static_cast<double>(run.iterations));
  }
}

void report::Finalize() {
  std::vector<cell> cells;
  double bandwidth = 0;
  for (const operation& op : operations()) {
    for (const index items : sizes_) {
      cell c{&op, items, {}};
      c.seconds.fill(absent);
      for (std::size_t k = 0; k < op.contenders.size(); ++k) {
        const auto found = seconds_.find(run_name(op, items, k));
        if (found == seconds_.end()) continue;
        double& best = c.seconds[static_cast<std::size_t>(op.contenders[k].by)];
        best = std::min(best, median(found->second));
      }
      if (op.kind == family::limit) bandwidth = c.bytes_per_second(library::openmp);
      if (c.of(library::sheaf) != absent) cells.push_back(c);
    }
  }
  print_times(cells);
  print_ratios(cells, bandwidth);

  const auto among = [&cells](std::initializer_list<family> kinds) {
    std::vector<cell> chosen = cells;
    std::erase_if(chosen,
                  [kinds](const cell& c) { return std::ranges::count(kinds, c.op->kind) == 0; });
    return chosen;
  };
  print_summary("Reductions and scans", among({family::reduction, family::scan}));
  print_summary("Loops", among({family::loop}));
  print_summary("Exact sums beside inexact ones", among({family::exact}));
  print_summary("Other shapes and types", among({family::untuned}));
  if (bandwidth > 0) fmt::print("Read bandwidth: {:.1f} GB/s.\n", bandwidth / 1e9);
}

}  // namespace bench
