#include <sheaf/scatter/host_tables.hpp>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "../cpu/clock.hpp"
#include "../cpu/sanitizers.hpp"

namespace sheaf::detail {
namespace {

using mark = plane_source::mark;

constexpr int exponents = 2048;

/// The factors of all near planes, each of which starts at its own place in here.
constexpr auto all_near_factors = [] {
  std::array<std::int32_t, std::size_t{3} * exponents> factors{};
  for (int shift = 0; shift < plane_positions; ++shift) {
    factors[exponents + shift] = 1 << shift;
    factors[(2 * exponents) + shift] = -(1 << shift);
  }
  return factors;
}();

/// Most data has a long tail towards zero, and a short one away from it.
constexpr int positions_below_first = 15;

/// The near plane holds no subnormal, and no sum of it overflows.
bool may_start_near_plane(int position) { return position > 0 && position < 1900; }

/// Returns false, once the cell can be added to, if another item came first.
bool write_first(mark& of_cell, wide_cell& cell, wide_cell units) {
  const std::atomic_ref state(of_cell);
  mark seen = state.load();
  if (seen == mark::untouched && state.compare_exchange_strong(seen, mark::claimed)) {
    cell = units;
    if (ordering::watched()) __tsan_release(&of_cell);
    state.store(mark::written, std::memory_order_release);
    return true;
  }
  for (backoff wait(false); state.load() != mark::written;) wait.pause();
  if (ordering::watched()) __tsan_acquire(&of_cell);
  return false;
}

}  // namespace

plane_source::~plane_source() {
  for (int k = usual_planes; k < opened_; ++k) delete[] further_[k];
}

void plane_source::flag_mutex::lock() {
  const std::atomic_ref flag(taken);
  while (flag.exchange(1) != 0) flag.wait(1);
}

void plane_source::flag_mutex::unlock() {
  const std::atomic_ref flag(taken);
  flag.store(0);
  flag.notify_all();
}

std::uint64_t open_plane(plane_source& source, std::uint64_t& entry) {
  const std::scoped_lock lock(source.mutex_);
  if (entry == 0) {
    wide_cell* cells = nullptr;
    if (source.opened_ < plane_source::usual_planes) {
      cells = source.usual_ + (source.opened_ * source.bins_);
    } else {
      cells = source.further_[source.opened_] = new wide_cell[source.bins_];
    }
    ++source.opened_;
    if (source.marks != nullptr && &entry == &source.addresses[near_plane]) {
      std::fill_n(source.marks, source.bins_, mark::untouched);
    } else {
      std::fill_n(cells, source.bins_, wide_cell{});
    }
    if (ordering::watched()) __tsan_release(&entry);
    std::atomic_ref(entry).store(reinterpret_cast<std::uint64_t>(cells), std::memory_order_release);
  }
  if (ordering::watched()) __tsan_acquire(&entry);
  return entry;
}

near_cells no_near_cells() {
  static constinit std::array<std::int32_t, std::size_t{2} * exponents> zeros{};
  return {zeros.data(), nullptr};
}

near_cells join_anywhere(const exact_table& table, std::int64_t bin, double item) {
  plane_source& source = *table.source;
  const std::atomic_ref chosen(*source.near_position_);
  int lowest = chosen.load();
  if (lowest == 0) {
    const int wanted = double_parts(item).position - positions_below_first;
    if (may_start_near_plane(wanted) && chosen.compare_exchange_strong(lowest, wanted))
      lowest = wanted;
  }
  const near_cells near = lowest == 0
                              ? no_near_cells()
                              : near_cells{all_near_factors.data() + (exponents - (lowest + 1)),
                                           table.open(near_plane)};
  const auto add = [&](wide_cell& cell, __uint128_t whole) {
    const wide_cell units{static_cast<std::uint64_t>(whole),
                          static_cast<std::uint64_t>(whole >> 64)};
    if (!table.shared || !write_first(source.marks[bin], cell, units)) table.add(cell, units);
  };
  if (near.cells == nullptr || !near.offer(bin, item, add)) table.join(bin, item);
  return table.shared ? no_near_cells() : near;
}

}  // namespace sheaf::detail
