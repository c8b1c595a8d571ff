// The orders of docs/bits.md, spelled out naively. Nothing here comes from the library.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

namespace oracle {

/// Joins neighbours round by round, and carries an odd last one.
template <class T, class Op>
T pairwise(std::vector<T> round, Op op) {
  while (round.size() > 1) {
    std::vector<T> next;
    for (std::size_t i = 0; i + 1 < round.size(); i += 2)
      next.push_back(op(round[i], round[i + 1]));
    if (round.size() % 2 == 1) next.push_back(round.back());
    round = std::move(next);
  }
  return round.front();
}

template <class T, class Op>
T reduce(const std::vector<T>& items, std::size_t lanes, const T& identity, Op op) {
  std::vector<T> results;
  for (std::size_t lane = 0; lane < lanes && lane < items.size(); ++lane) {
    std::vector<T> mine;
    for (std::size_t i = lane; i < items.size(); i += lanes) mine.push_back(items[i]);
    results.push_back(pairwise(std::move(mine), op));
  }
  return results.empty() ? identity : pairwise(std::move(results), op);
}

inline std::size_t run_length(std::size_t items, std::size_t bytes) {
  std::size_t length = 1;
  while (length * 16 < items && length < std::max<std::size_t>(8192, bytes)) length *= 2;
  return length;
}

/// `step(accumulator, i)` folds item i in.
template <class T, class Step, class Op>
T reduce_in_runs(std::size_t items, std::size_t bytes, std::size_t lanes, const T& identity,
                 Step step, Op op) {
  const std::size_t length = run_length(items, bytes);
  std::vector<T> runs;
  for (std::size_t i = 0; i < items; ++i) {
    if (i % length == 0) runs.push_back(identity);
    step(runs.back(), i);
  }
  return reduce(runs, lanes, identity, op);
}

/// Element k is the prefix of k items, for k from 0 to n: one piece per binary digit of k.
template <class T, class Op>
std::vector<T> prefixes(const std::vector<T>& items, const T& identity, Op op,
                        std::optional<T> start = std::nullopt) {
  std::vector<T> result{start.value_or(identity)};
  for (std::size_t k = 1; k <= items.size(); ++k) {
    std::size_t piece = 1;
    while (k % (2 * piece) == 0) piece *= 2;
    const auto end = items.begin() + static_cast<std::ptrdiff_t>(k);
    const T last = pairwise(std::vector<T>(end - static_cast<std::ptrdiff_t>(piece), end), op);
    result.push_back(k == piece && !start ? last : op(result[k - piece], last));
  }
  return result;
}

}  // namespace oracle
