#include "sampler.hpp"

#include <algorithm>
#include <cmath>

#include "specials.hpp"

namespace sheaf::verify {
namespace {

std::vector<rank_span> binades_of(const value_set& set) {
  const scalar type = set.type;
  // Subnormals and integers are cut by their length, and other floats by their exponent.
  std::vector<bits> starts = {0};
  const unsigned lengths = is_real(type) ? about(type).precision - 1 : bit_count(type);
  for (unsigned k = 0; k < lengths; ++k) starts.push_back(bits{1} << k);
  for (bits exponent = 1; is_real(type) && (exponent << lengths) < top_bit(type); ++exponent) {
    starts.push_back(exponent << lengths);
  }
  std::vector<bits> cuts = {set.ranks.first};
  for (const bits start : starts) {
    const bits rank = rank_of(type, start);
    for (const bits cut : {rank, (0 - rank) & all_bits(type)}) {
      if (cut > set.ranks.first && cut <= set.ranks.last) cuts.push_back(cut);
    }
  }
  std::ranges::sort(cuts);
  cuts.erase(std::ranges::unique(cuts).begin(), cuts.end());

  std::vector<rank_span> binades(cuts.size());
  for (std::size_t k = 0; k < cuts.size(); ++k) {
    binades[k] = {cuts[k], k + 1 < cuts.size() ? cuts[k + 1] - 1 : set.ranks.last};
  }
  return binades;
}

std::mt19937_64 seeded(std::uint64_t seed, std::string_view name) {
  std::vector<std::uint64_t> words(name.begin(), name.end());
  words.insert(words.end(), {seed, seed >> 32});
  std::seed_seq sequence(words.begin(), words.end());
  return std::mt19937_64(sequence);
}

}  // namespace

sampler::sampler(std::span<const value_set> sets, std::uint64_t seed, std::string_view name)
    : random_(seeded(seed, name)) {
  for (const value_set& set : sets) {
    argument made{&set, special_values(set, sets.size() == 1), binades_of(set), {}};
    made.moderate = made.binades;
    std::erase_if(made.moderate, [&](rank_span ranks) {
      const wide size = std::fabs(value_of(set.type, at_rank(set.type, ranks.first)));
      return std::isnan(size) || size < 0x1p-10 || size > 0x1p10;
    });
    // A function of integers has no moderate range, and wants every bit random.
    if (made.moderate.empty() || !is_real(sets[0].type)) made.moderate = {set.ranks};
    arguments_.push_back(std::move(made));
  }
}

std::uint64_t sampler::special_count() const {
  std::uint64_t count = 1;
  for (const argument& each : arguments_) count *= each.specials.size();
  return count;
}

point sampler::special(std::uint64_t index) const {
  point input{};
  for (std::size_t k = 0; k < arguments_.size(); ++k) {
    input[k] = arguments_[k].specials[index % arguments_[k].specials.size()];
    index /= arguments_[k].specials.size();
  }
  return input;
}

bits sampler::within(const argument& of, rank_span ranks) {
  const bits count = ranks.last - ranks.first + 1;  // 0 for all 2^64.
  return at_rank(of.set->type, ranks.first + (count == 0 ? random_() : below(count)));
}

bits sampler::among(const argument& of, const std::vector<rank_span>& spans) {
  return within(of, spans[below(spans.size())]);
}

bits sampler::near(const argument& of, bits origin) {
  const value_set& set = *of.set;
  const bits rank = std::clamp(rank_of(set.type, origin), set.ranks.first, set.ranks.last);
  const bits reach = bits{1} << below(is_real(set.type) ? about(set.type).precision + 4 : 8);
  return within(of, {rank - std::min(reach, rank - set.ranks.first),
                     rank + std::min(reach, set.ranks.last - rank)});
}

point sampler::near(point origin) {
  const std::uint64_t moved = 1 + below((1U << arguments_.size()) - 1);
  for (std::size_t k = 0; k < arguments_.size(); ++k) {
    if (((moved >> k) & 1) != 0) origin[k] = near(arguments_[k], origin[k]);
  }
  return origin;
}

/// Near a value with few bits, where rounding twice shows.
bits sampler::near_tie(const argument& of, bits origin) {
  const bits dropped = (bits{1} << below(bit_count(of.set->type) * 3 / 4)) - 1;
  return near(of, origin & ~dropped);
}

/// Moves the last argument next to the first, or to the product of two, with either sign.
void sampler::relate(point& input) {
  const auto value = [&](int k) { return value_of(arguments_[k].set->type, input[k]); };
  const argument& last = arguments_.back();
  wide target = arguments_.size() == 3 ? value(0) * value(1) : value(0);
  if (below(2) == 0) target = -target;
  bits& moved = input[arguments_.size() - 1];
  moved = near(last, bits_of(last.set->type, target));

  // An integer after a float is an exponent: this one makes the result subnormal, or overflow.
  const scalar_traits& first = about(arguments_[0].set->type);
  if (first.precision == 0 || is_real(last.set->type)) return;
  const wide end = below(8) == 0 ? std::logb(first.greatest) + 1 : std::logb(first.least_normal);
  const bits exponent =
      bits_of(last.set->type, end - below(first.precision + 2) - std::logb(value(0)));
  if (last.set->contains(exponent)) moved = exponent;
}

point sampler::sample() {
  const std::uint64_t turn = drawn_ / 4;
  const std::uint64_t kind = drawn_++ % 4;
  point input{};
  for (std::size_t k = 0; k < arguments_.size(); ++k) {
    const argument& of = arguments_[k];
    if (kind == 0 && turn % arguments_.size() == k) {
      // A prime stride visits them all, and spreads even a short run.
      constexpr std::uint64_t stride = 7919;
      input[k] = within(of, of.binades[turn / arguments_.size() * stride % of.binades.size()]);
    } else if (kind == 3 && (k == 0 || below(2) == 0)) {
      input[k] = near(of, of.specials[below(of.specials.size())]);
    } else {
      input[k] = among(of, kind == 1 || (kind > 1 && below(2) == 0) ? of.moderate : of.binades);
    }
  }
  if (kind == 2 && below(2) == 0) input[0] = near_tie(arguments_[0], input[0]);
  if (kind == 2 && arguments_.size() > 1) relate(input);
  return input;
}

point enumerated(std::span<const value_set> sets, std::uint64_t index) {
  point input{};
  for (std::size_t k = 0; k < sets.size(); ++k) {
    const bits size = sets[k].ranks.last - sets[k].ranks.first + 1;
    input[k] = at_rank(sets[k].type, sets[k].ranks.first + (index % size));
    index /= size;
  }
  return input;
}

}  // namespace sheaf::verify
