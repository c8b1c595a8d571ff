#include "planes.hpp"

#include "../../columns/reject.hpp"

namespace sheaf::detail {

// NOLINTNEXTLINE(misc-no-recursion): a carry goes up one plane.
void sum_planes::add_slowly(int plane, group_id id, wide value) {
  if (value == 0) return;
  view& in = views_[plane];
  if (id < in.covered) {
    if (plane + 1 >= infinite) reject<std::overflow_error>("a sum has too many terms");
    const wide old = in.cells[id];
    in.cells[id] = wide{static_cast<std::uint64_t>(old)} + static_cast<std::uint64_t>(value);
    add(plane + 1, id, (old >> 64) + (value >> 64));
    return;
  }
  planes_.reserve(count);
  while (planes_.size() < count) planes_.emplace_back(sorted_.account());
  plane_data& data = planes_[plane];
  data.list.cover(data.listed + 1)[data.listed] = {value, id, plane};
  // Cells are worth their memory once a sixteenth as many terms have been listed.
  if (++data.listed < (groups_ - in.covered) / 16 && groups_ > 256) return;
  const std::size_t waiting = std::exchange(data.listed, 0);
  in.cells = data.cells.cover(groups_);
  in.covered = data.cells.capacity();
  const zeroed_array<listed_term> list = std::move(data.list);
  for (const listed_term& term : std::span(list.data(), waiting)) add(plane, term.id, term.value);
}

void sum_planes::seal() {
  dense_.clear();
  listed_ = 0;
  for (auto plane = static_cast<int>(planes_.size()); plane-- > 0;) {
    if (views_[plane].covered > 0) dense_.push_back(plane);
    listed_ += planes_[plane].listed;
  }
  if (listed_ == 0) return;

  // A counting sort, into buckets of which most are empty.
  bucket_shift_ = static_cast<int>(std::bit_width(groups_ / (16 * listed_)));
  const std::size_t buckets = (groups_ >> bucket_shift_) + 1;
  bucket_ends_ = zeroed_array<std::size_t>(sorted_.account(), buckets + 1);
  sorted_.cover(listed_);
  const auto for_each_listed = [this](const auto& visit) {
    for (const plane_data& data : planes_) {
      for (const listed_term& term : std::span(data.list.data(), data.listed))
        visit(term, term.id >> bucket_shift_);
    }
  };
  for_each_listed([this](const listed_term&, std::size_t bucket) { ++bucket_ends_[bucket + 1]; });
  std::partial_sum(bucket_ends_.data(), bucket_ends_.data() + buckets + 1, bucket_ends_.data());
  for_each_listed([this](const listed_term& term, std::size_t bucket) {
    sorted_[bucket_ends_[bucket]++] = term;
  });
}

}  // namespace sheaf::detail
