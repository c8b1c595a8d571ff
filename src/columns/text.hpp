#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace sheaf::detail {

static_assert(std::endian::native == std::endian::little);

/// A string in two words. Up to 15 bytes lie in the words themselves, padded with zeros and with
/// their count in the last byte, so that short keys compare and hash as numbers. Longer ones are
/// borrowed.
struct text {
  static constexpr std::size_t most_inline = 15;
  static constexpr std::uint64_t long_mark = std::uint64_t{0xFF} << 56;

  static text of(std::string_view bytes) {
    if (bytes.size() > most_inline) {
      return {reinterpret_cast<std::uint64_t>(bytes.data()), bytes.size() | long_mark};
    }
    text made{};
    if (!bytes.empty()) std::memcpy(&made, bytes.data(), bytes.size());
    made.high |= std::uint64_t{bytes.size()} << 56;
    return made;
  }

  bool is_long() const { return high >= long_mark; }

  /// It may point into this object.
  std::string_view view() const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (is_long()) return {reinterpret_cast<const char*>(low), high - long_mark};
    return {reinterpret_cast<const char*>(this), high >> 56};
  }

  bool same_words(const text& other) const {
    return ((low ^ other.low) | (high ^ other.high)) == 0;
  }
  friend bool operator==(const text& a, const text& b) {
    return a.same_words(b) || (a.is_long() && a.high == b.high && a.view() == b.view());
  }
  friend auto operator<=>(const text& a, const text& b) { return a.view() <=> b.view(); }

  std::uint64_t low;
  std::uint64_t high;
};

}  // namespace sheaf::detail
