#include "check_batch.hpp"

#include "../judge/trial.hpp"

namespace sheaf::verify {
namespace {

constexpr std::size_t widest = 16;

/// The place `i` of the run holds input `i + shift`.
void examine_all(std::span<trial> trials, const evaluation& ran, std::size_t count,
                 std::size_t shift, stage when, tally& into, std::int64_t patience,
                 std::vector<bool>& failed) {
  std::size_t k = shift % trials.size();
  for (std::size_t i = 0; i < count; ++i, k = k + 1 < trials.size() ? k + 1 : 0) {
    const auto found =
        trials[k].examine(ran.results_at(i), ran.is_unwritten(i), when, into, patience);
    if (!found || failed[k]) continue;
    failed[k] = true;
    ++into.failed;
    into.keep(ran.capture(i, when, *found));
  }
}

}  // namespace

void check_batch(const subject& function, const launcher& launch, std::vector<point> inputs,
                 stage when, tallies& into, std::int64_t patience) {
  std::erase_if(inputs, [&](const point& input) { return !trial(function, input).is_defined(); });
  if (inputs.empty()) return;
  const profile_scale scale(function.parameters[0]);
  std::vector<trial> trials;
  trials.reserve(inputs.size());
  for (const point& input : inputs) {
    trial& made = trials.emplace_back(function, input);
    made.stretch = scale.stretch_of(made.at().x());
  }

  const std::size_t count = (inputs.size() + batch_step - 1) / batch_step * batch_step;
  const packed_inputs packed(function, inputs, count + widest);
  evaluation ran(function);
  for (std::size_t w = 0; w < function.widths.size(); ++w) {
    const int width = function.widths[w];
    const int shifts = when <= stage::special && !function.quirks.whole_vector ? width : 1;
    std::vector<bool> failed(inputs.size());
    for (int shift = 0; shift < shifts; ++shift) {
      ran.run(launch, packed.view(shift, count), count, width);
      examine_all(trials, ran, count, shift, when, into[w], patience, failed);
    }
    into[w].inputs += std::ssize(inputs);
  }
}

}  // namespace sheaf::verify
