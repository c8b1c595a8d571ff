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

void sum_planes::absorb(const located_rows& rows, const sum_planes& other, group_ids from) {
  // Plane by plane, since a group's cells in all planes would compete for one set of the cache.
  for (const int plane : other.dense_) {
    const view theirs = other.views_[plane];
    with_prefetch(
        rows.count, [&](int j) { return place(plane, rows.ids[j]); },
        [&](int j) {
          if (from[j] < theirs.covered) add(plane, rows.ids[j], theirs.cells[from[j]]);
        });
  }
  for (int j = 0; j < rows.count && other.listed_ > 0; ++j)
    other.for_each_listed(from[j], [&](int plane, wide value) { add(plane, rows.ids[j], value); });
}

void sum_planes::seal() {
  dense_.clear();
  listed_ = 0;
  for (auto plane = static_cast<int>(planes_.size()); plane-- > 0;) {
    if (views_[plane].covered > 0) dense_.push_back(plane);
    listed_ += planes_[plane].listed;
  }
  if (listed_ == 0) return;

  // Most buckets are empty.
  bucket_shift_ = static_cast<int>(std::bit_width(groups_ / (16 * listed_)));
  sorted_.sort((groups_ >> bucket_shift_) + 1, listed_, [this](const auto& visit) {
    for (const plane_data& data : planes_) {
      for (const listed_term& term : std::span(data.list.data(), data.listed))
        visit(term.id >> bucket_shift_, term);
    }
  });
}

}  // namespace sheaf::detail
