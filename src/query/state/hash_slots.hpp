#pragma once

#include <bit>

#include "../../columns/reject.hpp"
#include "../../columns/vec.hpp"
#include "memory.hpp"

namespace sheaf::detail {

/// Groups and distinct values are numbered from 0 as they are first seen.
using group_id = std::uint32_t;
inline constexpr std::size_t most_groups = std::size_t{1} << 31;

template <class T>
using per_row = std::array<T, vector_rows>;

inline std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
  return hash ^ (hash >> 32);
}
inline std::uint32_t finish_hash(std::uint64_t hash) { return (hash * 0xD6E8FEB86659FD93U) >> 32; }

/// Finds the numbers of keys that lie elsewhere. A slot holds a key's hash and its number plus one.
/// The hash's high bits choose the slot, so growing reads and writes in order, and needs no key.
class hash_slots {
 public:
  explicit hash_slots(budget& account) : slots_(account) {}

  /// `keys` has `equals(row, id)`, `prefetch(id)` and `add(row)`, which returns the new number.
  template <class Keys>
  void find_or_add(const std::uint32_t* hashes, int count, group_id* ids, Keys keys) {
    reserve(used_ + count);
    std::uint64_t* const slots = slots_.data();
    const int shift = shift_;
    const std::size_t last = (std::size_t{1} << (32 - shift)) - 1;
    if (used_ > cached_keys) {
      // The misses of a whole vector overlap.
      for (int j = 0; j < count; ++j) __builtin_prefetch(slots + (hashes[j] >> shift));
      for (int j = 0; j < count; ++j) {
        const std::uint64_t slot = slots[hashes[j] >> shift];
        keys.prefetch((slot >> 32) == hashes[j] ? static_cast<group_id>(slot) - 1 : 0);
      }
    }
    for (int j = 0; j < count; ++j) {
      const std::uint64_t hash = hashes[j];
      for (std::size_t at = hash >> shift;; at = (at + 1) & last) {
        const std::uint64_t slot = slots[at];
        if (slot == 0) [[unlikely]] {
          ids[j] = keys.add(j);
          slots[at] = (hash << 32) | (ids[j] + 1);
          ++used_;
          break;
        }
        const group_id id = static_cast<group_id>(slot) - 1;
        if ((slot >> 32) == hash && keys.equals(j, id)) [[likely]] {
          ids[j] = id;
          break;
        }
      }
    }
  }

 private:
  static constexpr std::size_t cached_keys = 16'384;

  void reserve(std::size_t keys) {
    if (keys > most_groups) reject<std::length_error>("there are more than 2^31 groups");
    // A collision is a mispredicted branch, so tables that fit a cache are kept sparse.
    const std::size_t wanted = std::max(2 * keys, std::min(16 * used_, 8 * cached_keys));
    if (wanted <= size_) return;
    const std::size_t size = std::bit_ceil(wanted);
    const int shift = 32 - std::countr_zero(size);
    zeroed_array<std::uint64_t> larger(slots_.account(), size);
    for (std::size_t k = 0; k < size_ && used_ > 0; ++k) {
      if (slots_[k] == 0) continue;
      std::size_t at = (slots_[k] >> 32) >> shift;
      while (larger[at] != 0) at = (at + 1) & (size - 1);
      larger[at] = slots_[k];
    }
    slots_ = std::move(larger);
    size_ = size;
    shift_ = shift;
  }

  zeroed_array<std::uint64_t> slots_;
  std::size_t size_ = 0;
  std::size_t used_ = 0;
  int shift_ = 0;
};

}  // namespace sheaf::detail
