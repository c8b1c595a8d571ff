#include "hash_slots.hpp"

#include "../../columns/reject.hpp"

namespace sheaf::detail {

std::span<row_number> hash_slots::try_first_slots(std::span<const std::uint32_t> hashes,
                                                  group_id* ids, per_row<row_number>& room) const {
  const auto count = static_cast<int>(hashes.size());
  per_row<std::uint8_t> missed;
  vectorised(set_, [&missed, hashes, ids, count, slots = slots_.data(), shift = shift_] {
    per_row<std::uint64_t> first;
#pragma GCC unroll 4
    for (int j = 0; j < count; ++j) first[j] = slots[hashes[j] >> shift];
    SHEAF_INDEPENDENT
    for (int j = 0; j < count; ++j) {
      ids[j] = static_cast<group_id>(first[j]) - 1;
      missed[j] = ((static_cast<std::uint32_t>(first[j] >> 32) ^ hashes[j]) | (ids[j] >> 31)) != 0;
    }
  });
  return list_flagged<1>(missed.data(), count, room);
}

void hash_slots::add_distinct(std::span<const std::uint32_t> hashes) {
  reserve(used_ + hashes.size());
  with_prefetch(
      static_cast<int>(hashes.size()), [&](int j) { return &slots_[hashes[j] >> shift_]; },
      [&](int j) {
        probe(
            slots_.data(), shift_, used_, hashes[j], [](group_id) { return false; },
            [](group_id) {});
      });
}

void hash_slots::reserve(std::size_t keys) {
  if (keys > most_groups) reject<std::length_error>("there are more than 2^31 groups");
  const std::size_t wanted = std::max(keys + (keys / 2), std::min(16 * used_, sparse_slots));
  if (wanted <= size_) return;
  const std::size_t size = std::bit_ceil(std::max<std::size_t>(wanted, 2));
  const int shift = 32 - std::countr_zero(size);
  zeroed_array<std::uint64_t> larger(slots_.account(), size);
  std::uint64_t* const to = larger.data();
  for (std::size_t first = 0; first < size_ && used_ > 0; first += vector_rows) {
    // Whether a slot is taken can't be predicted, so those that are get listed first.
    per_row<std::uint64_t> taken;
    std::size_t count = 0;
    for (const std::uint64_t slot :
         std::span(&slots_[first], std::min<std::size_t>(vector_rows, size_ - first))) {
      taken[count] = slot;
      count += slot != 0 ? 1 : 0;
    }
    for (const std::uint64_t slot : std::span(taken).first(count)) {
      std::size_t at = (slot >> 32) >> shift;
      while (to[at] != 0) at = (at + 1) & (size - 1);
      to[at] = slot;
    }
  }
  slots_ = std::move(larger);
  size_ = size;
  shift_ = shift;
}

}  // namespace sheaf::detail
