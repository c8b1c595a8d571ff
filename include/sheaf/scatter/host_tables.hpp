// The memory of a scatter's tables on the CPU, and which thread has which.
#pragma once

#include <sheaf/cpu/cpu.hpp>
#include <sheaf/cpu/lease.hpp>
#include <sheaf/reduce/scratch.hpp>
#include <sheaf/scatter/scatter.hpp>

namespace sheaf::detail {

/// The planes of one exact table. The first few lie in the caller's scratch, which is reused.
class plane_source {
 public:
  static constexpr int usual_planes = 3;

  /// A shared table has few items for its bins, so its near plane isn't cleared. Each cell has a
  /// mark.
  enum class mark : std::uint8_t { untouched, claimed, written };

  static std::int64_t cells_for(std::int64_t bins) {
    return (usual_planes * bins) + ceil_div(bins, sizeof(wide_cell));
  }

  plane_source(std::int64_t bins, bool shared, wide_cell* room, int& near_position)
      : marks(shared ? reinterpret_cast<mark*>(room + (usual_planes * bins)) : nullptr),
        bins_(bins),
        usual_(room),
        near_position_(&near_position) {}
  plane_source(const plane_source&) = delete;
  plane_source& operator=(const plane_source&) = delete;
  ~plane_source();

  std::array<std::uint64_t, plane_count> addresses{};
  mark* const marks;

 private:
  friend std::uint64_t open_plane(plane_source& source, std::uint64_t& entry);
  friend near_cells join_anywhere(const exact_table& table, std::int64_t bin, double item);

  std::int64_t bins_;
  wide_cell* usual_;
  /// The same for all tables of a call, and 0 until it is chosen.
  int* near_position_;
  int opened_ = 0;
  /// <mutex> would add to every user's compile time.
  struct flag_mutex {
    void lock();
    void unlock();
    int taken = 0;
  } mutex_;
  std::array<wide_cell*, plane_count> further_;
};

/// Writes the rounded sums of some exact tables to their bins, joining the old values if `joins`.
void round_bins(const cpu& on, const exact_table* tables, int count, int near_position,
                double* bins, bool joins);
void round_bins(const cpu& on, const exact_table* tables, int count, int near_position, float* bins,
                bool joins);

/// A table that is cleared by the thread that first takes it.
template <class R>
class alignas(cache_line) host_table {
 public:
  using cell = typename value_table<R>::cell;
  static std::int64_t cells_for(std::int64_t bins) { return bins; }

  host_table(std::int64_t bins, bool shared, cell* room, int& /*near_position*/)
      : view_{room, bins, shared} {}

  void clear(const R& r, std::int64_t first, std::int64_t last) const {
    for (std::int64_t bin = first; bin < last; ++bin) view_.clear(r, bin);
  }
  const value_table<R>& view() const { return view_; }

 private:
  value_table<R> view_;
};

template <scatters_exactly R>
class alignas(cache_line) host_table<R> {
 public:
  using cell = wide_cell;
  static std::int64_t cells_for(std::int64_t bins) { return plane_source::cells_for(bins); }

  host_table(std::int64_t bins, bool shared, cell* room, int& near_position)
      : source_(bins, shared, room, near_position),
        view_{.addresses = source_.addresses.data(),
              .bins = bins,
              .shared = shared,
              .source = &source_} {}

  /// Planes are cleared as they are opened.
  void clear(const R&, std::int64_t, std::int64_t) const {}
  const exact_table& view() const { return view_; }

 private:
  plane_source source_;
  exact_table view_;
};

}  // namespace sheaf::detail
