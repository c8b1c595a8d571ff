#include "scalar.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "reject.hpp"

namespace sheaf::verify {
namespace {

/// Reads all of `text`, whatever the locale.
template <class T>
bool read_whole(std::string_view text, T& value, auto format) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, format);
  return error == std::errc{} && end == text.end() && !text.starts_with('-');
}

template <class Real>
std::optional<bits> parse_real(scalar type, std::string_view text) {
  const bits infinite = bits_of(type, wide_infinity);
  if (text == "nan") return infinite | quiet_bit(type);
  if (text.starts_with("nan(0x") && text.ends_with(')')) {
    bits payload = 0;
    if (!read_whole(text.substr(6, text.size() - 7), payload, 16)) return std::nullopt;
    if (payload == 0 || payload >= 2 * quiet_bit(type)) return std::nullopt;
    return infinite | payload;
  }
  const bool hex = text.starts_with("0x");
  Real value = 0;
  if (!read_whole(text.substr(hex ? 2 : 0), value,
                  hex ? std::chars_format::hex : std::chars_format::general)) {
    return std::nullopt;
  }
  return bits_of(type, value);
}

}  // namespace

scalar scalar_named(std::string_view name) {
  std::string known;
  for (std::size_t k = 1; k < all_scalars.size(); ++k) {
    if (all_scalars[k].name == name) return static_cast<scalar>(k);
    known += fmt::format("{}{}", k > 1 ? ", " : "", all_scalars[k].name);
  }
  reject("unknown type '{}'. The types are: {}", name, known);
}

bits bits_of(scalar type, wide value) {
  if (type == scalar::f32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (type == scalar::f64) return std::bit_cast<bits>(static_cast<double>(value));
  if (type == scalar::boolean) return value != 0 ? 1 : 0;
  if (std::isnan(value)) return 0;
  value = std::clamp(value, value_of(type, at_rank(type, 0)),
                     value_of(type, at_rank(type, all_bits(type))));
  if (value >= 0) return static_cast<bits>(value);
  return static_cast<bits>(static_cast<std::int64_t>(value)) & all_bits(type);
}

bool is_signalling(scalar type, bits raw) {
  return is_real(type) && (raw & quiet_bit(type)) == 0 && std::isnan(value_of(type, raw));
}

std::string to_hex(scalar type, bits raw) {
  const wide value = value_of(type, raw);
  const char* sign = std::signbit(value) ? "-" : "";
  if (!is_real(type)) return fmt::format("{}{:#x}", sign, static_cast<bits>(std::fabs(value)));
  if (!std::isnan(value)) return fmt::format("{:a}", static_cast<double>(value));
  const bits payload = raw & ((2 * quiet_bit(type)) - 1);
  if (payload == quiet_bit(type)) return fmt::format("{}nan", sign);
  return fmt::format("{}nan({:#x})", sign, payload);
}

bits parse_value(scalar type, const std::string& text) {
  std::string_view digits = text;
  const bool negative = digits.starts_with('-');
  if (negative || digits.starts_with('+')) digits.remove_prefix(1);
  if (is_real(type)) {
    const std::optional<bits> size =
        type == scalar::f32 ? parse_real<float>(type, digits) : parse_real<double>(type, digits);
    if (size) return *size | (negative ? top_bit(type) : 0);
  } else {
    const bool hex = digits.starts_with("0x");
    bits size = 0;
    if (read_whole(digits.substr(hex ? 2 : 0), size, hex ? 16 : 10)) {
      const wide value = negative ? -static_cast<wide>(size) : static_cast<wide>(size);
      if (value_of(type, bits_of(type, value)) == value) return bits_of(type, value);
    }
  }
  reject("the input '{}' is no {}", text, about(type).name);
}

}  // namespace sheaf::verify
