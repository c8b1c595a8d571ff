#pragma once

#include "../../columns/flags.hpp"
#include "../group_id.hpp"

namespace sheaf::detail {

/// Finds the numbers of keys that lie elsewhere. A slot holds a key's hash and its number plus one.
/// The hash's high bits choose the slot, so growing reads and writes in order, and needs no key.
class hash_slots {
 public:
  explicit hash_slots(const table_context& context) : set_(context.set), slots_(context.account) {}

  /// `keys` has `equals(row, id)`; `compare(ids, differ)`, which flags the rows that aren't those
  /// groups; and `store(row, id)`, for a new key.
  template <class Keys>
  void find_or_add(std::span<const std::uint32_t> hashes, group_id* ids, const Keys& keys) {
    const auto count = static_cast<int>(hashes.size());
    reserve(used_ + count);
    const std::size_t used_before = used_;
    // A guess by the hash alone lets the cache misses of a whole vector overlap.
    per_row<row_number> room;
    const std::span<const row_number> left =
        mostly_found_ ? try_first_slots(hashes, ids, room) : std::span(all_rows).first(count);
    probe_all(hashes.data(), left, ids, keys);
    const std::size_t added = used_ - used_before;
    mostly_found_ = 2 * added < hashes.size();
    if (added == hashes.size()) return;

    per_row<std::uint8_t> wrong;
    keys.compare(group_ids(ids, count), wrong.data());
    for_each_flagged<1>(wrong.data(), count, [&](int j) {
      ids[j] = probe(
          slots_.data(), shift_, used_, hashes[j], [&](group_id id) { return keys.equals(j, id); },
          [&](group_id id) { keys.store(j, id); });
    });
  }

  /// Numbers keys that are known to be new.
  void add_distinct(std::span<const std::uint32_t> hashes);
  /// Makes room for so many keys in all.
  void reserve(std::size_t keys);
  std::size_t size() const { return used_; }

 private:
  /// A collision is a mispredicted branch, so tables up to this size are kept sparse.
  static constexpr std::size_t sparse_slots = 1 << 17;

  template <class Accepts, class Store>
  [[gnu::always_inline]] static group_id probe(std::uint64_t* slots, int shift, std::size_t& used,
                                               std::uint32_t hash, const Accepts& accepts,
                                               const Store& store) {
    for (std::uint32_t at = hash >> shift;; at = (at + 1) & (UINT32_MAX >> shift)) {
      const std::uint64_t slot = slots[at];
      if (slot == 0) {
        store(static_cast<group_id>(used));
        slots[at] = (std::uint64_t{hash} << 32) | ++used;
        return used - 1;
      }
      const group_id id = static_cast<group_id>(slot) - 1;
      if ((slot >> 32) == hash && accepts(id)) return id;
    }
  }

  template <class Keys>
  void probe_all(const std::uint32_t* hashes, std::span<const row_number> rows, group_id* ids,
                 const Keys keys) {
    std::uint64_t* const slots = slots_.data();
    const int shift = shift_;
    std::size_t used = used_;
    // A search often goes on into the next cache line.
    with_prefetch<5 * sizeof *slots>(
        static_cast<int>(rows.size()), [=](int k) { return slots + (hashes[rows[k]] >> shift); },
        [&](int k) {
          const int j = rows[k];
          ids[j] = probe(
              slots, shift, used, hashes[j], [](group_id) { return true; },
              [&](group_id id) { keys.store(j, id); });
        });
    used_ = used;
  }

  /// Most known keys are in their first slot, which a plain loop can check with no branch. Lists
  /// the rows that are left.
  std::span<row_number> try_first_slots(std::span<const std::uint32_t> hashes, group_id* ids,
                                        per_row<row_number>& room) const;

  isa set_;
  zeroed_array<std::uint64_t> slots_;
  std::size_t size_ = 0;
  std::size_t used_ = 0;
  int shift_ = 0;
  bool mostly_found_ = false;
};

}  // namespace sheaf::detail
