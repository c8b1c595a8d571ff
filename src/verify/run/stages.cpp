#include "stages.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include "../inputs/sampler.hpp"
#include "float_sweep.hpp"
#include "workers.hpp"

namespace sheaf::verify {
namespace {

/// The failures to confirm: in all before a sweep, and in each of a sweep's thousands of parts.
constexpr std::int64_t patience = 4096;
constexpr std::int64_t patience_in_part = 64;

wide input_count(const subject& function) {
  wide count = 1;
  for (const value_set& set : function.parameters) count *= set.size();
  return count;
}

class stage_runner {
 public:
  stage_runner(const subject& function, const launcher& launch, std::uint64_t seed)
      : found(function.widths.size()),
        function_(function),
        launch_(launch),
        inputs_(function.parameters, seed + (function.quirks.by_width ? function.widths[0] : 0),
                function.name) {}

  /// Checks `make(i)` for each `i` below `count`, where it gives an input.
  void check(stage when, std::uint64_t count, const auto& make) {
    std::vector<point> inputs;
    for (std::uint64_t i = 0; i < count; ++i) {
      if (const std::optional<point> input = make(i)) inputs.push_back(*input);
      if (inputs.size() == batch_size || i + 1 == count) {
        check_batch(function_, launch_, std::exchange(inputs, {}), when, found, patience);
      }
    }
  }

  void specials() {
    const edge_rule fixed =
        function_.quirks.fixed != nullptr ? function_.quirks.fixed : usual_edges;
    for (const stage when : {stage::edge, stage::special}) {
      check(when, inputs_.special_count(), [&](std::uint64_t i) -> std::optional<point> {
        const call at = function_.call_of(inputs_.special(i));
        const bool is_edge = fixed(at, function_.formulas[0].screen(at));
        if (is_edge != (when == stage::edge)) return std::nullopt;
        return at.raw;
      });
    }
  }

  void samples(std::uint64_t count) {
    check(stage::sample, count, [&](std::uint64_t) { return inputs_.sample(); });
  }

  /// Looks around the worst inputs of the worst stretches, which keeps it off a single peak.
  void search(std::uint64_t count) {
    constexpr int rounds = 8;
    for (int round = 0; round < rounds; ++round) {
      const std::vector<peak> peaks = highest_peaks(32 >> (round / 2));
      if (peaks.empty()) return;
      check(stage::search, count / rounds,
            [&](std::uint64_t i) { return inputs_.near(peaks[i % peaks.size()].input); });
    }
  }

  void sweep(std::uint64_t count, const std::function<void(double)>& advance);

  tallies found;

 private:
  std::vector<peak> highest_peaks(std::size_t most) const {
    std::vector<peak> peaks(tally::stretches);
    for (const tally& width : found) {
      for (int k = 0; k < tally::stretches; ++k) peaks[k].raise(width.profile[k]);
    }
    std::erase_if(peaks, [](const peak& one) {
      return one.size.distance <= 0 || std::isinf(one.size.distance);
    });
    std::ranges::sort(peaks, std::greater{},
                      [](const peak& one) { return std::pair(one.size, one.input); });
    peaks.resize(std::min(most, peaks.size()));
    return peaks;
  }

  void check_part(std::uint64_t first, std::size_t count, tallies& into) const {
    std::vector<point> inputs(count);
    for (std::size_t i = 0; i < count; ++i) inputs[i] = enumerated(function_.parameters, first + i);
    check_batch(function_, launch_, std::move(inputs), stage::exhaustive, into, patience_in_part);
  }

  const subject& function_;
  const launcher& launch_;
  sampler inputs_;
};

void stage_runner::sweep(std::uint64_t count, const std::function<void(double)>& advance) {
  // Every part starts from this, so the outcome is the same whichever thread takes it. The sweep
  // meets the earlier inputs again, so it counts anew.
  tallies start = found;
  for (tally& width : start) width = {.worst = width.worst, .profile = width.profile};
  tallies swept = start;

  const bool of_floats = float_sweep::suits(function_);
  const std::uint64_t part_size = of_floats ? float_sweep::run_size : batch_size;
  const std::uint64_t parts = (count + part_size - 1) / part_size;
  std::uint64_t done = 0;
  std::mutex mutex;
  share(parts, [&](const index_source& take) {
    float_sweep floats(function_);
    for (std::uint64_t part = 0; take(part);) {
      const std::uint64_t first = part * part_size;
      const std::size_t size = std::min(part_size, count - first);
      tallies own = start;
      if (of_floats) {
        floats.check(launch_, function_.parameters[0].ranks.first + first, size, own,
                     patience_in_part);
      } else {
        check_part(first, size, own);
      }
      const std::scoped_lock lock(mutex);
      for (std::size_t w = 0; w < own.size(); ++w) swept[w].merge(own[w]);
      advance(static_cast<double>(++done) / static_cast<double>(parts));
    }
  });

  for (std::size_t w = 0; w < found.size(); ++w) {
    // A fault in one lane may have shown only before, where inputs repeat.
    const std::int64_t failed =
        swept[w].failed > 0 ? swept[w].failed : std::ssize(found[w].failures);
    found[w].inputs = found[w].suspected = 0;
    found[w].merge(swept[w]);
    found[w].failed = failed;
  }
}

}  // namespace

bool is_swept(const subject& function, const options& how) {
  const wide count = input_count(function);
  return how.exhaustive && function.given.empty() && count <= 0x1p32 && count > how.samples;
}

measurement measure_subject(const subject& function, const launcher& launch, const options& how,
                            const std::function<void(double)>& advance) {
  stage_runner run(function, launch, how.seed);
  if (!function.given.empty()) {
    run.check(stage::given, function.given.size(),
              [&](std::uint64_t i) { return function.given[i]; });
    return {std::move(run.found)};
  }
  run.specials();
  const bool is_small = input_count(function) <= how.samples;
  if (!is_small) {
    // Widths that are judged apart share the samples.
    const bool is_shared = function.quirks.by_width && function.rules == standard::opencl;
    run.samples(is_shared ? how.samples / 6 : how.samples);
    run.search(how.samples / 8);
  }
  const bool exhaustive = is_small || is_swept(function, how);
  if (exhaustive) run.sweep(static_cast<std::uint64_t>(input_count(function)), advance);
  return {std::move(run.found), exhaustive};
}

}  // namespace sheaf::verify
