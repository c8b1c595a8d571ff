#include "router.hpp"

namespace sheaf::detail {

void router::add(std::span<const vec* const> values, int count, key_room& room) {
  std::array<const vec*, plan::most_keys> keys;
  per_row<std::uint8_t> parts;
  among_.assign(plan_.keys_among(values, keys), count, room, parts.data());
  rows_by_part sorted;
  sorted.sort(parts.data(), count, among_.size());
  for (std::size_t part = 0; part < among_.size(); ++part)
    append(queues_[part], values, sorted.of(part));
}

void router::append(queue& to, std::span<const vec* const> values,
                    std::span<const row_number> rows) {
  while (!rows.empty()) {
    if (to.filling == to.parcels.size()) {
      parcel& fresh = to.parcels.emplace_back();
      fresh.values.reserve(values.size());
      for (const vec* like : values)
        fresh.pointers.push_back(&fresh.values.emplace_back(like->set));
    }
    parcel& last = to.parcels[to.filling];
    const auto some = rows.first(std::min<std::size_t>(rows.size(), vector_rows - last.count));
    for (int k = 0; k < std::ssize(values); ++k)
      last.values[k].append(plan_.type_of_carried(k).held(), last.count, *values[k], some);
    last.count += static_cast<int>(some.size());
    if (last.count == vector_rows) ++to.filling;
    rows = rows.subspan(some.size());
  }
}

void router::deliver(std::size_t part, table_room& room) {
  for (parcel& one : queues_[part].parcels) {
    if (one.count > 0) among_[part].add(one.pointers, std::exchange(one.count, 0), room);
  }
  queues_[part].filling = 0;
}

}  // namespace sheaf::detail
