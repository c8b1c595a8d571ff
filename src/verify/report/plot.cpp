#include "plot.hpp"

#include <fmt/core.h>

#include <set>

#include "../values/axis.hpp"

namespace sheaf::verify {
namespace {

constexpr double left = 46;
constexpr double right = 412;
constexpr double top = 14;
constexpr double bottom = 150;

class frame {
 public:
  frame(std::span<const error_sample> samples, double limit) : most_(std::max(limit, 0.5)) {
    for (const error_sample& sample : samples) {
      from_ = std::min(from_, axis_position(sample.input));
      to_ = std::max(to_, axis_position(sample.input));
      if (std::isfinite(sample.ulp)) most_ = std::max(most_, sample.ulp);
    }
  }

  double x(double input) const {
    if (to_ <= from_) return (left + right) / 2;
    return left + ((axis_position(input) - from_) / (to_ - from_) * (right - left));
  }
  /// Linear up to about 1 ulp, and logarithmic beyond. Infinity is the top edge.
  double y(double ulps) const {
    return bottom - (std::min(std::asinh(ulps) / std::asinh(most_) / 1.1, 1.0) * (bottom - top));
  }
  double most() const { return most_; }

 private:
  double from_ = 1;
  double to_ = -1;
  double most_;
};

/// Takes the candidates in order, but none that would crowd an earlier one.
std::string ticks(std::span<const double> candidates, double gap, const auto& place,
                  const auto& draw) {
  std::vector<double> taken;
  std::string text;
  for (const double value : candidates) {
    const std::optional<double> at = place(value);
    if (!at ||
        std::ranges::any_of(taken, [&](double other) { return std::fabs(other - *at) < gap; }))
      continue;
    taken.push_back(*at);
    text += draw(*at, value);
  }
  return text;
}

std::string axes(const frame& scale, double least, double greatest) {
  const std::array inputs = {0.0,  1.0,   -1.0, 1e3,  -1e3,  1e-3,   -1e-3, 1e30,    -1e30,
                             10.0, -10.0, 0.1,  -0.1, 1e-10, -1e-10, least, greatest};
  const std::array errors = {0.0, scale.most(), 1.0, 0.5, 2.0, 4.0, 1e3, 1e6};
  return ticks(
             inputs, 36,
             [&](double value) {
               return value >= least && value <= greatest ? std::optional(scale.x(value))
                                                          : std::nullopt;
             },
             [](double x, double value) {
               return fmt::format(
                   R"(<path class="grid" d="M{0:.0f} {1}V{2}"/><text x="{0:.0f}" y="{3}" class="x">{4:.4g}</text>)",
                   x, top, bottom, bottom + 13, value);
             }) +
         ticks(
             errors, 14,
             [&](double value) {
               return value <= scale.most() ? std::optional(scale.y(value)) : std::nullopt;
             },
             [](double y, double value) {
               return fmt::format(
                   R"(<path class="grid" d="M{0} {1:.0f}H{2}"/><text x="{3}" y="{4:.0f}" class="y">{5:.{6}g}</text>)",
                   left, y, right, left - 4, y + 3, value, value < 1e4 ? 4 : 1);
             });
}

}  // namespace

std::string plot_of(const merged_row& row) {
  std::vector<error_sample> samples;
  for (const result& part : row.parts)
    samples.insert(samples.end(), part.profile.begin(), part.profile.end());
  if (std::ranges::none_of(samples, [](const error_sample& one) { return one.ulp > 0; })) return "";

  const measure kind = row.worst->measure;
  const bool has_limit = kind != measure::none && kind != measure::tolerance;
  const double limit = kind == measure::rounded ? 0.5 : row.worst->limit;
  const frame scale(samples, has_limit ? limit : 0);
  // The widths mostly agree, so most dots repeat.
  std::array<std::set<std::string>, 2> dots;
  for (const error_sample& sample : samples) {
    dots[sample.failed || (has_limit && sample.ulp > limit) ? 1 : 0].insert(
        fmt::format("M{:.0f} {:.0f}h0", scale.x(sample.input), scale.y(sample.ulp)));
  }

  const auto [least, greatest] = std::ranges::minmax(samples, {}, &error_sample::input);
  std::string svg = R"(<svg viewBox="0 0 430 182" role="img" aria-label="Error against input">)" +
                    axes(scale, least.input, greatest.input);
  if (has_limit)
    svg += fmt::format(R"(<path class="limit" d="M{} {:.0f}H{}"/>)", left, scale.y(limit), right);
  for (std::size_t k = 0; k < dots.size(); ++k) {
    svg += k == 0 ? R"(<path class="dots" d=")" : R"(<path class="dots over" d=")";
    for (const std::string& dot : dots[k]) svg += dot;
    svg += R"("/>)";
  }
  return svg +
         fmt::format(
             R"(<text x="{}" y="9" class="y">ulp</text><text x="{}" y="178" class="x">first argument</text></svg>)",
             left - 4, (left + right) / 2);
}

}  // namespace sheaf::verify
