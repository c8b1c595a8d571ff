#include "judge.hpp"

#include <algorithm>
#include <cmath>

namespace sheaf::verify {
namespace {

/// The gap between floats at `exact`. At a power of two it is the smaller one.
wide unit_at(const scalar_traits& type, wide exact) {
  const wide size = std::fabs(exact);
  constexpr bits exponent_bits = bits{0x7FF} << 52;
  wide power =
      std::bit_cast<double>(std::bit_cast<bits>(static_cast<double>(size)) & exponent_bits);
  if (std::isinf(power)) power = std::ldexp(1.0L, std::ilogb(size));
  if (power >= size) power /= 2;
  return std::max<wide>(power, type.least_normal) * type.epsilon;
}

/// Neither is NaN. An infinite result stands for the next power of two.
double distance(const scalar_traits& type, const truth& exact, wide actual, bool is_nearest) {
  if (std::isinf(actual) && is_nearest) return 0;
  if (std::isinf(exact.value)) return infinity;
  if (std::isinf(actual))
    actual = std::copysign(type.greatest / (1.0L - (type.epsilon / 2)), actual);
  return static_cast<double>(std::fabs(actual - exact.value - exact.rest) /
                             unit_at(type, exact.value));
}

double steps_between(scalar type, bits a, bits b) {
  const bits size_a = a & ~top_bit(type);
  const bits size_b = b & ~top_bit(type);
  if (((a ^ b) & top_bit(type)) != 0) return static_cast<double>(size_a + size_b);
  return static_cast<double>(std::max(size_a, size_b) - std::min(size_a, size_b));
}

/// One result of one call.
struct comparison {
  bool is_fixed() const {
    return function.quirks.fixed != nullptr && function.quirks.fixed(at, expected.value);
  }
  bool is_free() const { return function.measure == measure::none && !is_fixed(); }

  /// OpenCL and C99 leave signalling NaNs open, so pow(sNaN, 0) and fmin(sNaN, 1) may be NaN.
  bool may_signal() const {
    if (function.measure == measure::rounded && !function.quirks.either_zero) return false;
    for (std::size_t k = 0; k < function.parameters.size(); ++k) {
      if (is_signalling(function.parameters[k].type, at.raw[k])) return true;
    }
    return false;
  }

  bool within_limit(const error& size) const {
    switch (function.measure) {
      case measure::rounded:
        return false;
      case measure::fractional:
        // Not `size`, which is rounded to a double.
        if (std::isinf(actual) || std::isinf(expected.value)) return size.ulps <= function.limit;
        return std::fabs(actual - expected.value) <=
               function.limit * unit_at(about(type), expected.value);
      case measure::whole:
        return size.ulps <= function.limit && std::isfinite(expected.value);
      case measure::tolerance:
        return is_tolerated();
      default:
        return true;
    }
  }

  bool is_tolerated() const {
    return std::isfinite(expected.value) &&
           std::fabs(actual - expected.value) <= std::fabs(function.tolerance(at, expected.value));
  }

  verdict of_integers() const {
    const auto gap = static_cast<double>(std::fabs(actual - expected.value));
    const bool right = gap == 0 || (function.measure == measure::tolerance && is_tolerated());
    return {right ? fault::none : fault::too_far, {gap, gap}};
  }

  verdict of_nans() const {
    if (std::isnan(actual) && (std::isnan(expected.value) || may_signal())) return {};
    const fault why = std::isnan(actual) ? fault::nan : fault::not_nan;
    return {is_free() ? fault::none : why, {infinity, infinity}};
  }

  verdict of_reals() const {
    if (std::isunordered(actual, expected.value)) return of_nans();
    const bits nearest = bits_of(type, expected.value);
    const double gap = distance(about(type), expected, actual, raw == nearest);
    const error size{function.measure == measure::whole ? steps_between(type, raw, nearest) : gap,
                     gap};
    if (raw == nearest && (function.measure != measure::fractional || function.limit >= 0.5)) {
      return {fault::none, size};
    }
    return {fault_in(size, nearest), size};
  }

  fault fault_in(const error& size, bits nearest) const {
    const bool is_other_zero = raw != nearest && actual == value_of(type, nearest);
    if (!is_other_zero) {
      if (function.measure != measure::rounded && raw != nearest && is_fixed()) return fault::edge;
      if (!within_limit(size)) return fault::too_far;
    }
    if (actual != 0 || std::signbit(actual) == std::signbit(expected.value)) return fault::none;
    const bool either = function.quirks.either_zero || function.measure == measure::tolerance;
    return either || is_free() ? fault::none : fault::zero_sign;
  }

  /// Whether some result within the limit is subnormal before rounding.
  bool is_flushed() const {
    const scalar_traits& real = about(type);
    const wide room = std::isfinite(function.limit) ? function.limit * real.epsilon : 0;
    return at.flushes && actual == 0 && expected.value != 0 &&
           std::fabs(expected.value) < real.least_normal * (1 + room);
  }

  verdict decide(const formula& source) const {
    if (is_real(type) && is_flushed()) return {};
    const verdict found = is_real(type) ? of_reals() : of_integers();
    const bool has_other =
        (found.failed() || found.size.distance > 0.5) && source.also_allows != nullptr;
    return has_other && source.also_allows(at, expected.value, actual) ? verdict{} : found;
  }

  const subject& function;
  const call& at;
  scalar type;
  truth expected;
  bits raw;
  wide actual = value_of(type, raw);
};

verdict compare(const subject& function, const call& at, const answers& expected,
                const outcome& actual) {
  verdict all;
  for (std::size_t k = 0; k < function.results.size(); ++k) {
    const verdict one =
        comparison{function, at, function.results[k], expected[k], actual[k]}.decide(
            function.formulas[k]);
    if (!all.failed()) all.why = one.why;
    all.size = std::max(all.size, one.size);
  }
  return all;
}

/// Each argument has a digit in base 3 of `choice`: kept, +0 or −0. Only subnormals can be flushed.
std::optional<point> flushed(const subject& function, const call& at, int choice) {
  point input = at.raw;
  for (std::size_t k = 0; choice > 0; ++k, choice /= 3) {
    if (choice % 3 == 0) continue;
    if (k >= function.parameters.size()) return std::nullopt;
    const scalar type = function.parameters[k].type;
    const wide size = std::fabs(at.values[k]);
    if (size == 0 || !std::isless(size, about(type).least_normal)) return std::nullopt;
    input[k] = choice % 3 == 1 ? 0 : top_bit(type);
  }
  return input;
}

}  // namespace

std::string_view cause_of(fault why) {
  constexpr std::array causes = {"",
                                 "a result was never written",
                                 "the error is over the limit",
                                 "the specification fixes this result",
                                 "a zero has the wrong sign",
                                 "a NaN stands for a number",
                                 "a number stands for a NaN",
                                 "the kernel doesn't end within the timeout",
                                 "the kernel crashes"};
  return causes[static_cast<std::size_t>(why)];
}

answers answers_to(const subject& function, const call& at, reference from) {
  answers found{};
  for (std::size_t k = 0; k < function.formulas.size(); ++k) {
    const formula& source = function.formulas[k];
    found[k] = from == reference::exact && source.exact != nullptr ? source.exact(at)
                                                                   : truth{source.screen(at)};
  }
  return found;
}

verdict judge(const subject& function, const call& at, const answers& expected,
              const outcome& actual, reference from) {
  verdict best = compare(function, at, expected, actual);
  if (!function.flushes) return best;
  for (int choice = 1; choice < 27 && (best.failed() || best.size.distance > 0.5); ++choice) {
    const std::optional<point> input = flushed(function, at, choice);
    if (!input) continue;
    const call other = function.call_of(*input);
    if (function.quirks.defined != nullptr && !function.quirks.defined(other)) return {};
    const verdict then = compare(function, other, answers_to(function, other, from), actual);
    if (!then.failed() && (best.failed() || then.size < best.size)) best = then;
  }
  return best;
}

bool passes_for_sure(const subject& function, const call& at, const answers& screened,
                     const outcome& actual, const verdict& on_screen) {
  if (on_screen.failed()) return false;
  const bool is_tight = function.measure == measure::fractional && function.limit < 0.5;
  if (on_screen.size.distance < 0.45 && !is_tight) return true;
  constexpr wide margin = 0x1p-58;
  return std::ranges::none_of(std::array{1 - margin, 1 + margin}, [&](wide factor) {
    answers moved = screened;
    for (std::size_t k = 0; k < function.formulas.size(); ++k) {
      if (function.formulas[k].exact != nullptr) moved[k].value *= factor;
    }
    return judge(function, at, moved, actual, reference::screen).failed();
  });
}

}  // namespace sheaf::verify
