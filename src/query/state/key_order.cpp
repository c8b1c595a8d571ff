// Sorts groups by a word that holds the leading bits of their keys' ranks, and then by the keys.
#include <sheaf/cpu/for_each.hpp>

#include <boost/sort/spreadsort/integer_sort.hpp>
#include <numeric>

#include "group_index.hpp"

namespace sheaf::detail {

zeroed_array<group_id> group_index::sorted(const cpu& on, budget& account) const {
  std::vector<zeroed_array<group_id>> ranks;
  std::vector<int> widths;
  std::vector<unsigned_wide> null_ranks;
  for (std::size_t k = 0; k < keys(); ++k) {
    const code_range& range = ranges_[k];
    const zeroed_array<group_id>& by_code = ranks.emplace_back(coders_[k].ranks(account));
    const unsigned_wide values = by_code.capacity() > 0
                                     ? coders_[k].count()
                                     : std::max<wide>(wide{range.high} - range.low + 1, 0);
    const unsigned_wide highest = range.nulls || values == 0 ? values : values - 1;
    null_ranks.push_back(values);
    widths.push_back(highest >> 64 != 0
                         ? 65
                         : static_cast<int>(std::bit_width(static_cast<std::uint64_t>(highest))));
  }
  const auto rank = [&](std::size_t k, group_id id) -> unsigned_wide {
    const std::int64_t* const codes = codes_of(id);
    if (((codes[keys()] >> k) & 1) != 0) return null_ranks[k];
    return ranks[k].capacity() > 0 ? ranks[k][codes[k]] : wide{codes[k]} - ranges_[k].low;
  };

  struct entry {
    std::uint64_t head;
    group_id id;
  };
  const auto entry_of = [&](group_id id) {
    entry made{0, id};
    for (int k = 0, room = 64; k < std::ssize(widths) && room > 0; room -= widths[k++]) {
      const unsigned_wide own = rank(k, id);
      made.head |= static_cast<std::uint64_t>(widths[k] <= room ? own << (room - widths[k])
                                                                : own >> (widths[k] - room));
    }
    return made;
  };
  const auto before = [&](const entry& a, const entry& b) {
    if (a.head != b.head) return a.head < b.head;
    for (std::size_t k = 0; k < keys(); ++k) {
      if (rank(k, a.id) != rank(k, b.id)) return rank(k, a.id) < rank(k, b.id);
    }
    return false;
  };

  // One pass of a radix sort makes buckets that threads can sort apart, and in their caches.
  const int bits = std::clamp(static_cast<int>(std::bit_width(size_)) - 10, 1, 11);
  const auto groups = static_cast<std::int64_t>(size_);
  const zeroed_array<entry> entries(account, size_);
  std::vector<std::size_t> ends((std::size_t{1} << bits) + 1);
  {
    const zeroed_array<std::uint64_t> heads(account, size_);
    share_out(on, groups, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t id = first; id < last; ++id) heads[id] = entry_of(id).head;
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
      boost::sort::spreadsort::integer_sort(
          entries.data() + begin, entries.data() + ends[bucket],
          [](const entry& one, unsigned shift) { return one.head >> shift; },
          [](const entry& a, const entry& b) { return a.head < b.head; });
      for (std::size_t k = begin, tie = begin; k < ends[bucket]; ++k) {
        if (k == tie) {
          while (tie < ends[bucket] && entries[tie].head == entries[k].head) ++tie;
          std::sort(entries.data() + k, entries.data() + tie, before);
        }
        order[k] = entries[k].id;
      }
    }
  });
  return order;
}

}  // namespace sheaf::detail
