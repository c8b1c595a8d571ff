#include "wire.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace sheaf::detail {
namespace {

enum : std::uint8_t { null_row, short_row, long_row };

std::string hash_of(std::string_view bytes) {
  const XXH64_hash_t hash = XXH3_64bits(bytes.data(), bytes.size());
  return {reinterpret_cast<const char*>(&hash), sizeof hash};
}

}  // namespace

std::string wire_writer::take_with_hash() {
  std::string bytes = take();
  bytes += hash_of(bytes);
  return bytes;
}

wire_reader wire_reader::between(std::string_view heading, std::string_view bytes) {
  expect(bytes.size() >= heading.size() + sizeof(XXH64_hash_t));
  const std::string_view hashed = bytes.substr(0, bytes.size() - sizeof(XXH64_hash_t));
  expect(bytes.ends_with(hash_of(hashed)));
  return wire_reader(hashed.substr(heading.size()));
}

void wire_writer::put_vector(held_as held, const vec& from, int count) {
  for (int j = 0; j < count; ++j) {
    if (!from.is_valid(j)) {
      put(null_row);
    } else if (held == held_as::text) {
      put(long_row);
      put_text(from.values<text>()[j].view());
    } else if (held == held_as::real) {
      put(short_row);
      put(from.values<double>()[j]);
    } else {
      put(from.is_broad() ? long_row : short_row);
      from.is_broad() ? put(from.whole_at(j)) : put(from.narrow()[j]);
    }
  }
}

void wire_reader::get_vector(const data_type& type, vec& to, int count) {
  std::uint8_t* const valid = to.write_validity();
  const auto each = [&]<class T>(T* out, const auto& read) {
    for (int j = 0; j < count; ++j) {
      const auto mark = get<std::uint8_t>();
      valid[j] = mark != null_row ? 1 : 0;
      out[j] = mark != null_row ? read(mark) : T{};
    }
  };
  if (type.held() == held_as::text) {
    each(to.write<text>(), [this](int) { return text::of(get_text()); });
    return;
  }
  if (type.held() == held_as::real) {
    each(to.write<double>(), [this](int) { return get<double>(); });
    return;
  }
  each(to.write<wide>(), [&](int mark) {
    const wide value = mark == long_row ? get<wide>() : get<std::int64_t>();
    expect(value >= type.least && value <= type.most);
    return value;
  });
  to.try_narrowing(count);
}

}  // namespace sheaf::detail
