// Sorts groups by a word that holds the leading bits of their keys' ranks, and then by the keys.
#include <sheaf/cpu/for_each.hpp>

#include <boost/sort/spreadsort/integer_sort.hpp>
#include <numeric>

#include "group_index.hpp"
#include "rounding.hpp"

namespace sheaf::detail {
namespace {

struct entry {
  std::uint64_t head;
  group_id id;
};

/// Numbers the values of one key in their order, with null last.
struct key_ranks {
  /// Empty if the rank is the code's distance from `low`.
  zeroed_array<group_id> by_code;
  std::int64_t low;
  unsigned_wide of_null;
  int bits;
};

class key_order {
 public:
  key_order(const group_index& groups, std::vector<key_ranks> keys)
      : groups_(groups), keys_(std::move(keys)) {}

  std::uint64_t head(group_id id) const {
    std::uint64_t word = 0;
    int room = 64;
    for (std::size_t k = 0; k < keys_.size() && room > 0; ++k) {
      room -= keys_[k].bits;
      word |= static_cast<std::uint64_t>(room >= 0 ? rank(k, id) << room : rank(k, id) >> -room);
    }
    return word;
  }

  void sort(std::span<entry> entries) const {
    boost::sort::spreadsort::integer_sort(
        entries.begin(), entries.end(),
        [](const entry& one, unsigned shift) { return one.head >> shift; },
        [](const entry& a, const entry& b) { return a.head < b.head; });
    for (auto first = entries.begin(); first != entries.end();) {
      const auto last = std::find_if(first, entries.end(),
                                     [first](const entry& one) { return one.head != first->head; });
      std::sort(first, last, [this](const entry& a, const entry& b) { return before(a.id, b.id); });
      first = last;
    }
  }

 private:
  unsigned_wide rank(std::size_t k, group_id id) const {
    const std::int64_t* const codes = groups_.codes_of(id);
    const key_ranks& key = keys_[k];
    if (((codes[keys_.size()] >> k) & 1) != 0) return key.of_null;
    return key.by_code.capacity() > 0 ? key.by_code[codes[k]] : wide{codes[k]} - key.low;
  }

  bool before(group_id a, group_id b) const {
    for (std::size_t k = 0; k < keys_.size(); ++k) {
      if (rank(k, a) != rank(k, b)) return rank(k, a) < rank(k, b);
    }
    return false;
  }

  const group_index& groups_;
  std::vector<key_ranks> keys_;
};

}  // namespace

zeroed_array<group_id> group_index::sorted(const cpu& on, budget& account) const {
  std::vector<key_ranks> ranks;
  for (std::size_t k = 0; k < keys(); ++k) {
    const code_range& range = ranges_[k];
    const std::size_t numbered = coders_[k].count();
    const unsigned_wide values =
        numbered > 0 ? numbered : std::max<wide>(wide{range.high} - range.low + 1, 0);
    const int bits = binary_digits_of(range.nulls || values == 0 ? values : values - 1);
    ranks.push_back({coders_[k].ranks(account), range.low, values, bits});
  }
  const key_order by_keys(*this, std::move(ranks));

  // One pass of a radix sort makes buckets that threads can sort apart, and in their caches.
  const int bits = std::clamp(binary_digits_of(size_) - 10, 1, 11);
  const zeroed_array<entry> entries(account, size_);
  std::vector<std::size_t> ends((std::size_t{1} << bits) + 1);
  {
    const zeroed_array<std::uint64_t> heads(account, size_);
    share_out(on, static_cast<std::int64_t>(size_), [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t id = first; id < last; ++id) heads[id] = by_keys.head(id);
    });
    for (group_id id = 0; id < size_; ++id) ++ends[(heads[id] >> (64 - bits)) + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    for (group_id id = 0; id < size_; ++id)
      entries[ends[heads[id] >> (64 - bits)]++] = {heads[id], id};
  }
  zeroed_array<group_id> order(account, size_);
  share_out(on, std::int64_t{1} << bits, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t bucket = first; bucket < last; ++bucket) {
      const std::size_t begin = bucket > 0 ? ends[bucket - 1] : 0;
      by_keys.sort({entries.data() + begin, entries.data() + ends[bucket]});
      for (std::size_t k = begin; k < ends[bucket]; ++k) order[k] = entries[k].id;
    }
  });
  return order;
}

}  // namespace sheaf::detail
