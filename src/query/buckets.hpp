// Counting sorts.
#pragma once

#include <numeric>
#include <span>

#include "memory.hpp"

namespace sheaf::detail {

/// `each(visit)` calls `visit(bucket, item)` for all items, and is called twice. `starts` has two
/// more zeros than there are buckets. Bucket k then lies from `starts[k]` to `starts[k + 1]`.
template <class Count, class Item, class Each>
void sort_into_buckets(std::span<Count> starts, Item* to, const Each& each) {
  each([starts](std::size_t bucket, const Item&) { ++starts[bucket + 2]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  each([starts, to](std::size_t bucket, const Item& item) { to[starts[bucket + 1]++] = item; });
}

/// Items in order of their buckets.
template <class Item, class Count = std::uint32_t>
class bucketed {
 public:
  explicit bucketed(budget& account) : items_(account), starts_(account) {}

  template <class Each>
  void sort(std::size_t buckets, std::size_t most_items, const Each& each) {
    starts_ = {starts_.account(), buckets + 2};
    sort_into_buckets(std::span(starts_.data(), buckets + 2), items_.cover(most_items), each);
  }

  std::span<const Item> operator[](std::size_t bucket) const {
    return {items_.data() + starts_[bucket], items_.data() + starts_[bucket + 1]};
  }
  budget& account() const { return items_.account(); }

 private:
  zeroed_array<Item> items_;
  zeroed_array<Count> starts_;
};

}  // namespace sheaf::detail
