#include <sheaf/scatter/host_tables.hpp>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "../cpu/sanitizers.hpp"

namespace sheaf::detail {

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
    std::fill_n(cells, source.bins_, wide_cell{});
    if (ordering::watched()) __tsan_release(&entry);
    std::atomic_ref(entry).store(reinterpret_cast<std::uint64_t>(cells), std::memory_order_release);
  }
  if (ordering::watched()) __tsan_acquire(&entry);
  return entry;
}

}  // namespace sheaf::detail
