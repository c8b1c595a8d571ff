// Times Sheaf beside one peer, for the benchmarks that have a program of their own.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <functional>

namespace bench {

/// Makes `calls` calls, and returns when they are done.
using batch = std::function<void(int calls)>;

inline double seconds_per_call(const batch& run, int calls) {
  const auto start = std::chrono::steady_clock::now();
  run(calls);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
}

inline void print_duel_heading(const char* peer) {
  std::printf("| %-26s | %10s | %12s | %9s us | %6s |\n|---|--:|--:|--:|--:|\n", "Call", "Items",
              "Sheaf us", peer, "Ratio");
}

/// The two take turns for 7 rounds of about 10 ms, and their medians are printed.
inline void duel(const char* name, std::int64_t items, const batch& ours, const batch& theirs) {
  constexpr std::size_t rounds = 7;
  std::array<std::array<double, rounds>, 2> seconds{};
  for (std::size_t turn = 0; turn < 2 * rounds; ++turn) {
    const batch& run = turn % 2 == 0 ? ours : theirs;
    run(1);
    const auto calls = static_cast<int>(std::clamp(0.01 / seconds_per_call(run, 2), 1.0, 1e4));
    seconds[turn % 2][turn / 2] = seconds_per_call(run, calls);
  }
  for (auto& times : seconds) std::ranges::sort(times);
  const double own = seconds[0][rounds / 2];
  const double peer = seconds[1][rounds / 2];
  std::printf("| %-26s | %10lld | %12.2f | %12.2f | %6.2f |\n", name, static_cast<long long>(items),
              own * 1e6, peer * 1e6, peer / own);
  std::fflush(stdout);
}

}  // namespace bench
