#include "float_sweep.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "../judge/trial.hpp"
#include "vectorised.hpp"

namespace sheaf::verify {
namespace {

constexpr float doubt = std::numeric_limits<float>::infinity();

/// The errors below this pass, whatever the screen's own.
float bar_of(const subject& function) {
  constexpr double margin = 1 - 0x1p-16;
  const bool from_nearest =
      function.measure == measure::rounded || function.measure == measure::whole;
  return static_cast<float>((function.limit + (from_nearest ? 0.5 : 0)) * margin);
}

constexpr int flag(bool value) { return value ? 1 : 0; }

inline int is_same(float a, float b) {
  return flag(std::bit_cast<std::uint32_t>(a) == std::bit_cast<std::uint32_t>(b)) |
         (flag(std::isnan(a)) & flag(std::isnan(b)));
}

/// No less than the error in ulps. It has no branch, so that it is vectorised.
inline float quick_error(float input, double expected, float actual, bool counts_steps,
                         bool flushes) {
  constexpr bits exponent_bits = bits{0x7FF} << 52;
  const auto nearest = static_cast<float>(expected);
  const double below = std::fabs(expected) * (1 - 0x1p-45);
  // Under a power of two, the steps are half as long.
  const double size = counts_steps ? std::min<double>(below, std::fabs(actual)) : below;
  const bits power = std::bit_cast<bits>(std::clamp(size, 0x1p-126, 0x1p128)) & exponent_bits;
  const double per_unit = std::bit_cast<double>((bits{0x7FE + 23} << 52) - power);
  const auto error = static_cast<float>(std::fabs(actual - expected) * per_unit);

  const int same = is_same(actual, nearest);
  const int finite = flag(std::fabs(actual) <= FLT_MAX) & flag(std::fabs(nearest) <= FLT_MAX);
  const int at_edge = flag(actual == 0) | flag(expected == 0) | (finite ^ 1) |
                      (flag(flushes) & flag(std::fabs(input) < FLT_MIN));
  const float if_sure = finite != 0 ? error : 0.0F;
  return (at_edge & (same ^ 1)) != 0 ? doubt : if_sure;
}

/// Errors aren't negative, so they sort as their bits do, which the compiler will vectorise.
float greatest(std::span<const float> errors) {
  std::int32_t most = 0;
  vectorised([&most, errors] {
    std::int32_t so_far = 0;
    for (const float error : errors) so_far = std::max(so_far, std::bit_cast<std::int32_t>(error));
    most = so_far;
  });
  return std::bit_cast<float>(most);
}

}  // namespace

bool float_sweep::suits(const subject& function) {
  const auto fits = [](scalar type) { return type == scalar::f32 || type == scalar::i32; };
  return function.parameters.size() == 1 && function.parameters[0].type == scalar::f32 &&
         std::ranges::all_of(function.results, fits) && function.measure != measure::tolerance &&
         function.quirks.defined == nullptr;
}

float_sweep::float_sweep(const subject& function)
    : function_(function),
      scale_(function.parameters[0]),
      runs_(function.widths.size(), evaluation(function)),
      candidates_(function.widths.size()) {}

void float_sweep::screen(std::span<const float> inputs) {
  for (std::size_t k = 0; k < function_.formulas.size(); ++k) {
    const formula& source = function_.formulas[k];
    if (source.sweep != nullptr) {
      source.sweep(inputs, expected_[k]);
      continue;
    }
    call at = function_.call_of({});
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      at.raw[0] = std::bit_cast<std::uint32_t>(inputs[i]);
      at.values[0] = inputs[i];
      expected_[k][i] = static_cast<double>(source.screen(at));
    }
  }
}

bool float_sweep::is_all_nearest(const evaluation& ran, std::size_t first,
                                 std::size_t count) const {
  if (function_.results.size() > 1 || !is_real(function_.results[0]) || !ran.all_written())
    return false;
  int all = 0;
  vectorised([&all, count, actual = ran.column(0).subspan(first * sizeof(float)),
              &expected = expected_[0]] {
    int so_far = 1;
    for (std::size_t i = 0; i < count; ++i) {
      so_far &= is_same(word_at<float>(actual, i), static_cast<float>(expected[i]));
    }
    all = so_far;
  });
  return all != 0;
}

float float_sweep::measure_block(const evaluation& ran, std::size_t first, std::size_t count) {
  const std::span<float> errors = std::span(errors_).first(count);
  const std::span<const float> inputs = std::span(inputs_).subspan(first);
  std::ranges::fill(errors, 0.0F);
  for (std::size_t k = 0; k < function_.results.size(); ++k) {
    const std::span<const std::byte> actual = ran.column(k).subspan(first * sizeof(float));
    const std::span<const double> expected = expected_[k];
    const auto each = [&](auto error_at) {
      vectorised([=] {
        SHEAF_INDEPENDENT
        for (std::size_t i = 0; i < count; ++i) errors[i] = std::max(errors[i], error_at(i));
      });
    };
    if (is_real(function_.results[k])) {
      each([=, steps = function_.measure == measure::whole,
            flushes = function_.flushes](std::size_t i) {
        return quick_error(inputs[i], expected[i], word_at<float>(actual, i), steps, flushes);
      });
    } else {
      each([=](std::size_t i) {
        return word_at<std::int32_t>(actual, i) == expected[i] ? 0 : doubt;
      });
    }
  }
  for (std::size_t i = 0; !ran.all_written() && i < count; ++i) {
    if (ran.is_unwritten(first + i)) errors[i] = doubt;
  }
  return greatest(errors);
}

void float_sweep::examine(std::size_t w, std::size_t index, tally& into, std::int64_t patience) {
  const evaluation& ran = runs_[w];
  trial one(function_, {std::bit_cast<std::uint32_t>(inputs_[index])});
  one.stretch = scale_.stretch_of(inputs_[index]);
  const auto found = one.examine(ran.results_at(index), ran.is_unwritten(index), stage::exhaustive,
                                 into, patience);
  if (!found) return;
  ++into.failed;
  into.keep(ran.capture(index, stage::exhaustive, *found));
}

void float_sweep::check_block(std::size_t w, std::size_t first, std::size_t count, tally& into,
                              std::int64_t patience) {
  // Most blocks hold only correctly rounded results, which then can neither fail nor be the worst.
  const float bar = bar_of(function_);
  if (std::min<double>(bar, into.worst.size.distance) > 0.501 &&
      is_all_nearest(runs_[w], first, count))
    return;

  const std::span<float> errors = std::span(errors_).first(count);
  float most = measure_block(runs_[w], first, count);
  if (most >= bar) {
    for (std::size_t i = 0; i < count; ++i) {
      if (errors[i] < bar) continue;
      // Once the function has failed, a trial for each of billions would take hours.
      if (into.failed >= patience) {
        ++into.suspected;
        if (errors[i] < doubt) continue;
      } else {
        examine(w, first + i, into, patience);
      }
      errors[i] = 0;
    }
    most = greatest(errors);
  }

  peak& top = into.profile[scale_.stretch_of(inputs_[first])];
  if (most <= top.size.distance && most <= into.worst.size.distance) return;
  const std::size_t index = first + (std::ranges::find(errors, most) - errors.begin());
  const double ulps = function_.measure == measure::whole ? std::round(most) : most;
  top.raise({{ulps, most}, {std::bit_cast<std::uint32_t>(inputs_[index])}});
  if (most > into.worst.size.distance) candidates_[w].push_back({most, index});
}

void float_sweep::check(const launcher& launch, bits first_rank, std::size_t count, tallies& into,
                        std::int64_t patience) {
  inputs_.resize((count + batch_step - 1) / batch_step * batch_step);
  vectorised([inputs = std::span(inputs_), count, first = static_cast<std::uint32_t>(first_rank)] {
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint32_t rank = first + static_cast<std::uint32_t>(i);
      inputs[i] = std::bit_cast<float>(static_cast<std::uint32_t>(at_rank(scalar::f32, rank)));
    }
  });
  std::ranges::fill(std::span(inputs_).subspan(count), inputs_[0]);
  for (std::size_t w = 0; w < runs_.size(); ++w) {
    runs_[w].run(launch, {std::as_bytes(std::span(inputs_))}, inputs_.size(), function_.widths[w]);
    candidates_[w].clear();
    into[w].inputs += static_cast<std::int64_t>(count);
  }

  for (std::size_t first = 0; first < count; first += block_size) {
    const std::size_t size = std::min(block_size, count - first);
    screen(std::span(inputs_).subspan(first, std::min(block_size, inputs_.size() - first)));
    for (std::size_t w = 0; w < runs_.size(); ++w) check_block(w, first, size, into[w], patience);
  }

  for (std::size_t w = 0; w < runs_.size(); ++w) {
    std::ranges::sort(candidates_[w], std::greater{}, &candidate::error);
    for (const candidate& next : candidates_[w]) {
      if (next.error <= into[w].worst.size.distance) break;
      examine(w, next.index, into[w], patience);
    }
  }
}

}  // namespace sheaf::verify
