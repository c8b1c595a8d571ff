// A value of any scalar type is its bits in the low end of a word.
#pragma once

#include <sheaf/verify/run.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace sheaf::verify {

using bits = std::uint64_t;
/// The arguments of one call, and its results.
using point = std::array<bits, 3>;
using outcome = std::array<bits, 2>;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr wide wide_infinity = std::numeric_limits<wide>::infinity();

struct scalar_traits {
  /// OpenCL's.
  std::string_view name;
  /// In the kernel dialect.
  std::string_view portable_name;
  unsigned bytes;
  bool is_signed;
  /// The bits of a float's significand, and 0 for an integer.
  int precision = 0;
  double least_normal = 0;
  double greatest = 0;
  double epsilon = 0;
};

inline constexpr std::array<scalar_traits, 11> all_scalars = {{
    {"bool", "sheaf_u8", 1, false},
    {"char", "sheaf_i8", 1, true},
    {"uchar", "sheaf_u8", 1, false},
    {"short", "sheaf_i16", 2, true},
    {"ushort", "sheaf_u16", 2, false},
    {"int", "sheaf_i32", 4, true},
    {"uint", "sheaf_u32", 4, false},
    {"long", "sheaf_i64", 8, true},
    {"ulong", "sheaf_u64", 8, false},
    {"float", "float", 4, true, 24, 0x1p-126, 0x1.fffffep127, 0x1p-23},
    {"double", "double", 8, true, 53, 0x1p-1022, 0x1.fffffffffffffp1023, 0x1p-52},
}};

constexpr const scalar_traits& about(scalar type) {
  return all_scalars[static_cast<std::size_t>(type)];
}
constexpr bool is_real(scalar type) { return type == scalar::f32 || type == scalar::f64; }
constexpr unsigned bit_count(scalar type) { return 8 * about(type).bytes; }
constexpr bits top_bit(scalar type) { return bits{1} << (bit_count(type) - 1); }
constexpr bits all_bits(scalar type) { return top_bit(type) | (top_bit(type) - 1); }

constexpr scalar integer_of(unsigned bytes, bool is_signed) {
  return static_cast<scalar>((2 * std::clamp(std::countr_zero(bytes), 0, 3)) + (is_signed ? 1 : 2));
}

/// Throws std::invalid_argument, with the known names.
scalar scalar_named(std::string_view name);

inline wide value_of(scalar type, bits raw) {
  if (type == scalar::f32) return std::bit_cast<float>(static_cast<std::uint32_t>(raw));
  if (type == scalar::f64) return std::bit_cast<double>(raw);
  if (!about(type).is_signed) return raw;
  return static_cast<std::int64_t>((raw ^ top_bit(type)) - top_bit(type));
}

/// Rounds to nearest. An integer is truncated, and then held to its type's range.
bits bits_of(scalar type, wide value);

/// A value's place among all of its type, with NaNs beyond the infinities.
constexpr bits rank_of(scalar type, bits raw) {
  if (is_real(type) && (raw & top_bit(type)) != 0) return ~raw & all_bits(type);
  return about(type).is_signed ? raw ^ top_bit(type) : raw;
}
constexpr bits at_rank(scalar type, bits rank) {
  if (is_real(type) && (rank & top_bit(type)) == 0) return ~rank & all_bits(type);
  return about(type).is_signed ? rank ^ top_bit(type) : rank;
}

/// The bit that makes a NaN quiet.
constexpr bits quiet_bit(scalar type) { return bits{1} << (about(type).precision - 2); }
bool is_signalling(scalar type, bits raw);

/// Hexadecimal, with a NaN's payload if that isn't the usual one.
std::string to_hex(scalar type, bits raw);
/// Reads that, or decimal. Throws std::invalid_argument.
bits parse_value(scalar type, const std::string& text);

}  // namespace sheaf::verify
