// Exact sums by schoolbook arithmetic on binary digits, rounded by the C library's parser.
#pragma once

#include <cmath>
#include <cstdlib>
#include <limits>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

namespace oracle {

template <class T>
T exact_sum(const std::vector<T>& items) {
  constexpr int lowest = -1128;
  std::vector<long long> digits(2240);
  T not_finite = 0;
  for (const T item : items) {
    if (!std::isfinite(item)) {
      not_finite += item;
      continue;
    }
    int exponent = 0;
    for (double fraction = std::frexp(item, &exponent); fraction != 0;) {
      double digit = 0;
      fraction = std::modf(2 * fraction, &digit);
      digits[--exponent - lowest] += static_cast<long long>(digit);
    }
  }
  if (not_finite != 0)
    return std::isnan(not_finite) ? std::numeric_limits<T>::quiet_NaN() : not_finite;

  for (const int sign : {1, -1}) {
    std::string text = "p" + std::to_string(lowest);
    long long carry = 0;
    for (std::size_t at = 0; at < digits.size(); at += 4) {
      for (int k = 0; k < 4; ++k) carry += sign * digits[at + k] * (1 << k);
      text.insert(text.begin(), "0123456789abcdef"[carry & 15]);
      carry >>= 4;
    }
    if (carry < 0) continue;
    text.insert(0, sign < 0 ? "-0x" : "0x");
    if constexpr (std::is_same_v<T, float>) {
      return std::strtof(text.c_str(), nullptr);
    } else {
      return std::strtod(text.c_str(), nullptr);
    }
  }
  std::abort();
}

/// Full mantissas and both signs, with exponents within `spread` of one that the seed picks. Many
/// items cancel an earlier one, so that the low digits decide the sum.
template <class T>
std::vector<T> hard_items(std::size_t count, int spread, unsigned seed) {
  using limits = std::numeric_limits<T>;
  constexpr int least = limits::min_exponent - limits::digits;
  std::mt19937_64 random(seed);
  const int centre = least + static_cast<int>(random() % (limits::max_exponent - least));
  std::vector<T> items;
  while (items.size() < count) {
    const int exponent = centre - spread + static_cast<int>(random() % ((2 * spread) + 1));
    const auto mantissa =
        static_cast<T>(static_cast<double>(static_cast<long long>(random())) * 0x1p-63);
    const T item = std::ldexp(mantissa, exponent);
    if (std::isfinite(item)) items.push_back(item);
    if (!items.empty() && items.size() < count && random() % 2 == 0) {
      items.push_back(
          -items[items.size() - 1 - (random() % std::min<std::size_t>(items.size(), 3))]);
    }
  }
  return items;
}

}  // namespace oracle
