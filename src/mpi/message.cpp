#include <sheaf/index/refuse.hpp>
#include <sheaf/mpi/codec.hpp>

#include <algorithm>
#include <bit>

namespace sheaf::detail::across {
namespace {

using words = std::array<std::uint64_t, sizeof(exact_accumulator) / sizeof(std::uint64_t)>;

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

void codec<exact_accumulator>::put(message& out, const exact_accumulator& value) {
  const auto all = std::bit_cast<words>(value);
  // The last word is no limb, and is seldom 0.
  std::size_t high = all.size() - 1;
  std::size_t low = 0;
  while (high > 0 && all[high - 1] == 0) --high;
  while (low < high && all[low] == 0) ++low;
  out.put(std::array{static_cast<std::uint8_t>(low), static_cast<std::uint8_t>(high - low)});
  out.append(&all[low], (high - low) * sizeof all[0]);
  out.put(all.back());
}

exact_accumulator codec<exact_accumulator>::get(std::string_view& bytes) {
  words all{};
  const auto [low, count] = take<std::array<std::uint8_t, 2>>(bytes);
  if (std::size_t{low} + count >= all.size()) refuse_short_message();
  take_array(bytes, &all[low], count);
  all.back() = take<std::uint64_t>(bytes);
  return std::bit_cast<exact_accumulator>(all);
}

}  // namespace sheaf::detail::across
