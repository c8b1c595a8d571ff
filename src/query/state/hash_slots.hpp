#pragma once

#include <bit>
#include <numeric>
#include <span>

#include "../../columns/reject.hpp"
#include "../../columns/vec.hpp"
#include "memory.hpp"

namespace sheaf::detail {

/// Groups and distinct values are numbered from 0 as they are first seen.
using group_id = std::uint32_t;
inline constexpr std::size_t most_groups = std::size_t{1} << 31;

template <class T>
using per_row = std::array<T, vector_rows>;

/// Up to so many groups, their cells stay in a core's own cache.
inline constexpr std::size_t cached_groups = 16'384;

/// Lists the rows whose flag is 1, and returns their count.
inline int list_flagged(const std::uint8_t* flags, int count, std::uint16_t* rows) {
  int listed = 0;
  int first = 0;
  for (; first + 64 <= count; first += 64) {
    std::uint64_t bits = 0;
#pragma GCC unroll 8
    for (int k = 0; k < 64; k += 8) {
      std::uint64_t eight = 0;
      std::memcpy(&eight, flags + first + k, sizeof eight);
      bits |= ((eight * 0x0102040810204080U) >> 56) << k;  // Gathers the lowest bit of each byte.
    }
    for (; bits != 0; bits &= bits - 1) rows[listed++] = first + std::countr_zero(bits);
  }
  for (; first < count; ++first) {
    if (flags[first] != 0) rows[listed++] = first;
  }
  return listed;
}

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

  /// `keys` has `equals(row, id)`, the quicker `has_same_words(row, id)` that implies it,
  /// `prefetch(id)`, and `add(row)`, which returns the new number.
  template <class Keys>
  void find_or_add(const std::uint32_t* hashes, int count, group_id* ids, Keys keys) {
    reserve(used_ + count);
    std::uint64_t* const slots = slots_.data();
    const int shift = shift_;
    const std::size_t last = size_ - 1;
    per_row<std::uint16_t> pending;
    const int left = try_first_slots(hashes, count, ids, keys, pending.data());
    const std::size_t used_before = used_;
    for (const int j : std::span(pending).first(left)) {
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
    mostly_found_ = used_ > 0 && 2 * (used_ - used_before) < static_cast<std::size_t>(count);
  }

 private:
  /// Most keys are in their first slot, which plain loops can check with no branch. Lists the rows
  /// that are left, and returns their count.
  template <class Keys>
  int try_first_slots(const std::uint32_t* hashes, int count, group_id* ids, Keys keys,
                      std::uint16_t* left) const {
    const std::uint64_t* const slots = slots_.data();
    const int shift = shift_;
    // The misses of a whole vector overlap.
    const int prefetched = used_ > cached_groups ? count : 0;
    for (int j = 0; j < prefetched; ++j) __builtin_prefetch(slots + (hashes[j] >> shift));
    if (!mostly_found_) {
      std::iota(left, left + count, 0);
      return count;
    }
    for (int j = 0; j < count; ++j) ids[j] = std::max<group_id>(slots[hashes[j] >> shift], 1) - 1;
    for (int j = 0; j < prefetched; ++j) keys.prefetch(ids[j]);
    per_row<std::uint8_t> missed;
    for (int j = 0; j < count; ++j) missed[j] = keys.has_same_words(j, ids[j]) ? 0 : 1;
    return list_flagged(missed.data(), count, left);
  }

  void reserve(std::size_t keys) {
    if (keys > most_groups) reject<std::length_error>("there are more than 2^31 groups");
    // A collision is a mispredicted branch, so tables that fit a cache are kept sparse.
    const std::size_t wanted = std::max(2 * keys, std::min(16 * used_, 8 * cached_groups));
    if (wanted <= size_) return;
    int shift = 31;
    std::size_t size = 2;
    for (; size < wanted && shift > 0; size *= 2) --shift;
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
  bool mostly_found_ = false;
};

}  // namespace sheaf::detail
