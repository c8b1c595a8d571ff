#include "findings.hpp"

#include <tuple>

#include "../values/axis.hpp"

namespace sheaf::verify {
namespace {

double position_at(const value_set& set, bits rank, double if_nan) {
  const auto value = static_cast<double>(value_of(set.type, at_rank(set.type, rank)));
  return std::isnan(value) ? if_nan : axis_position(value);
}

}  // namespace

void tally::keep(caught failure) {
  constexpr int most_of_a_cause = 3;
  const auto order = [](const caught& one) { return std::tie(one.when, one.input); };
  const auto same_cause = [why = failure.found.why](const caught& one) {
    return one.found.why == why;
  };
  if (std::ranges::find(failures, failure.input, &caught::input) != failures.end()) return;
  const auto place = std::ranges::upper_bound(failures, order(failure), {}, order);
  failures.insert(place, std::move(failure));
  int seen = 0;
  for (auto at = failures.begin(); at != failures.end(); ++at) {
    if (same_cause(*at) && ++seen > most_of_a_cause) {
      failures.erase(at);
      break;
    }
  }
}

void tally::merge(const tally& other) {
  inputs += other.inputs;
  failed += other.failed;
  suspected += other.suspected;
  worst.raise(other.worst);
  for (const caught& failure : other.failures) keep(failure);
  for (int k = 0; k < stretches; ++k) profile[k].raise(other.profile[k]);
}

profile_scale::profile_scale(const value_set& first)
    : from_(position_at(first, first.ranks.first, -1)),
      to_(position_at(first, first.ranks.last, 1)) {}

int profile_scale::stretch_of(wide input) const {
  if (to_ <= from_) return 0;
  const double part = (axis_position(static_cast<double>(input)) - from_) / (to_ - from_);
  return static_cast<int>(std::clamp(part * tally::stretches, 0.0, tally::stretches - 1.0));
}

}  // namespace sheaf::verify
