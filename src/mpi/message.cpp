#include <sheaf/index/refuse.hpp>
#include <sheaf/mpi/codec.hpp>

#include <algorithm>

namespace sheaf::detail::across {
namespace {

using word = std::uint64_t;
/// The last word is no limb, and is seldom 0.
constexpr std::size_t limbs = (sizeof(exact_accumulator) / sizeof(word)) - 1;

}  // namespace

void message::reserve(std::size_t size) {
  constexpr std::size_t least = 4096;
  message larger;
  const std::size_t capacity = std::max({size, 2 * capacity_, least});
  larger.data_ = static_cast<char*>(acquire_scratch(capacity));
  larger.capacity_ = capacity;
  larger.size_ = size_;
  std::copy_n(data_, size_, larger.data_);
  swap(larger);
}

void refuse_short_message() {
  refuse("sheaf::mpi: another rank's values are shorter than this rank's reducer reads");
}

void take_copy(std::string_view& bytes, void* out, std::size_t count) {
  if (count > 0) std::memcpy(out, take_bytes(bytes, count), count);
}

void codec<exact_accumulator>::put(message& out, const exact_accumulator& value) {
  const auto* const bytes = reinterpret_cast<const char*>(&value);
  const auto is_zero = [bytes](std::size_t k) {
    return load<word>(bytes + (k * sizeof(word))) == 0;
  };
  std::size_t high = limbs;
  std::size_t low = 0;
  while (high > 0 && is_zero(high - 1)) --high;
  while (low < high && is_zero(low)) ++low;
  out.put(std::array{static_cast<std::uint8_t>(low), static_cast<std::uint8_t>(high - low)});
  out.append(bytes + (low * sizeof(word)), (high - low) * sizeof(word));
  out.append(bytes + (limbs * sizeof(word)), sizeof(word));
}

exact_accumulator codec<exact_accumulator>::get(std::string_view& bytes) {
  exact_accumulator value;
  auto* const to = reinterpret_cast<char*>(&value);
  const auto [low, count] = take<std::array<std::uint8_t, 2>>(bytes);
  if (std::size_t{low} + count > limbs) refuse_short_message();
  take_copy(bytes, to + (low * sizeof(word)), count * sizeof(word));
  take_copy(bytes, to + (limbs * sizeof(word)), sizeof(word));
  return value;
}

}  // namespace sheaf::detail::across
