// The bytes of a result or a partial one, lowest first.
#pragma once

#include <bit>
#include <cstring>
#include <string>
#include <string_view>

#include "../columns/reject.hpp"
#include "../columns/vec.hpp"

namespace sheaf::detail {

/// Most 64-bit numbers in a state are small, so they take 1 to 8 bytes of 7 bits each, or else 9.
/// The trailing zeros of the first byte count those that follow it. The sign is the lowest bit.
template <class T>
concept packed_number = std::integral<T> && sizeof(T) == 8;

static_assert(std::endian::native == std::endian::little);

class wire_writer {
 public:
  template <class T>
  void put(const T& value) {
    std::memcpy(room(sizeof value), &value, sizeof value);
    waiting_ += sizeof value;
  }
  template <packed_number T>
  void put(const T& value) {
    auto bits = static_cast<std::uint64_t>(value);
    bits = (bits << 1) ^ -(bits >> 63);
    const auto length = static_cast<int>(std::bit_width(bits | 1) + 6) / 7;
    const bool whole = length > 8;
    if (!whole) bits = ((bits << 1) | 1) << (length - 1);
    char* const to = room(9);
    to[0] = 0;
    std::memcpy(to + int{whole}, &bits, sizeof bits);
    waiting_ += std::min(length, 9);
  }
  void put_bytes(std::string_view bytes) {
    flush();
    bytes_ += bytes;
  }
  void put_text(std::string_view text) {
    put(std::uint64_t{text.size()});
    put_bytes(text);
  }
  void put_vector(held_as held, const vec& from, int count);

  void reserve(std::size_t bytes) { bytes_.reserve(bytes); }
  std::string take() {
    flush();
    return std::exchange(bytes_, {});
  }
  std::string take_with_hash();

 private:
  char* room(std::size_t bytes) {
    if (waiting_ + bytes > stage_.size()) flush();
    return stage_.data() + waiting_;
  }
  void flush() { bytes_.append(stage_.data(), std::exchange(waiting_, 0)); }

  std::string bytes_;
  /// Spares a call into the string for each number.
  std::array<char, 1024> stage_;
  std::size_t waiting_ = 0;
};

class wire_reader {
 public:
  explicit wire_reader(std::string_view bytes) : left_(bytes) {}
  /// Checks the hash that ends `bytes`, and reads from the end of their heading up to it.
  static wire_reader between(std::string_view heading, std::string_view bytes);

  static void expect(bool condition) {
    if (!condition) reject("the result's bytes are corrupt");
  }

  template <class T>
  T get() {
    T value;
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  template <packed_number T>
  T get() {
    std::uint64_t bits = 0;
    if (left_.size() >= sizeof bits) {
      std::memcpy(&bits, left_.data(), sizeof bits);
    } else {
      left_.copy(reinterpret_cast<char*>(&bits), left_.size());
    }
    const int length = std::countr_zero(bits | 0x100) + 1;
    const char* const from = take(length).data();
    if (length > 8) {
      std::memcpy(&bits, from + 1, sizeof bits);
    } else {
      bits = bits << (64 - (8 * length)) >> (64 - (7 * length));
    }
    return static_cast<T>((bits >> 1) ^ -(bits & 1));
  }
  /// A count of things that follow, each of at least a byte.
  std::size_t get_count() {
    const auto count = get<std::uint64_t>();
    expect(count <= left_.size());
    return count;
  }
  std::string_view get_text() { return take(get_count()); }
  void get_vector(const data_type& type, vec& to, int count);
  bool done() const { return left_.empty(); }

 private:
  std::string_view take(std::size_t bytes) {
    expect(bytes <= left_.size());
    const std::string_view taken = left_.substr(0, bytes);
    left_.remove_prefix(bytes);
    return taken;
  }

  std::string_view left_;
};

}  // namespace sheaf::detail
