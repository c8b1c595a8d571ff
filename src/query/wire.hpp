// The bytes of a partial result, in this machine's byte order.
#pragma once

#include <cstring>
#include <string>
#include <string_view>

#include "../columns/reject.hpp"
#include "../columns/vec.hpp"

namespace sheaf::detail {

class wire_writer {
 public:
  template <class T>
  void put(const T& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void put_text(std::string_view text) {
    put(std::uint64_t{text.size()});
    bytes += text;
  }
  void put_vector(held_as held, const vec& from, int count);

  std::string bytes;
};

class wire_reader {
 public:
  explicit wire_reader(std::string_view bytes) : left_(bytes) {}

  static void expect(bool condition) {
    if (!condition) reject("the partial result is corrupt");
  }

  template <class T>
  T get() {
    T value;
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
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
