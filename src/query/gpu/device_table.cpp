#include "device_table.hpp"

#include <fmt/format.h>

#include "kernel_texts.hpp"

namespace sheaf::detail {

device_table::device_table(workspace& on, budget& account, std::size_t entry_count,
                           std::size_t entry_words, std::size_t entry_carries)
    : entries(entry_count),
      words(entry_words),
      carries(entry_carries),
      on_(on),
      account_(account),
      block_(on.allocate(bytes(), fmt::format("a table of {} entries", entries))) {
  block_->fill(std::byte{0}, bytes());
  account.take(bytes());
}

std::unique_ptr<device_table> device_table::of_groups(workspace& on, budget& account,
                                                      const table_layout& layout,
                                                      std::size_t groups) {
  return std::make_unique<device_table>(on, account,
                                        layout.direct ? layout.places : entries_for(groups),
                                        layout.entry_words(), layout.sums);
}

std::array<std::uint64_t, 2> device_table::header() const {
  std::array<std::uint64_t, 2> both{};
  block_->read(std::as_writable_bytes(std::span(both)), 0);
  return both;
}

void device_table::read(std::size_t first, std::span<std::uint64_t> to) const {
  block_->read(std::as_writable_bytes(to), 8 * (sheaf_header_words + (first * words)));
}

void device_table::read_carries(std::size_t first, std::span<std::uint64_t> to) const {
  block_->read(std::as_writable_bytes(to),
               8 * (sheaf_header_words + (entries * words) + (first * carries)));
}

void device_table::merge(const table_layout& layout, jit::memory& source,
                         std::span<const std::uint64_t> starts, bool with_carries,
                         std::size_t groups) {
  jit::kernel& kernel =
      on_.kernel(fmt::format("{}{}{}{}", layout.constants(true), kernel_texts::launch,
                             kernel_texts::tables, kernel_texts::merge),
                 "sheaf_merge");
  block_shape shape = layout.shape(on_.limits, kernel, groups);
  shape.grid.groups = starts.size() - 1;
  const workspace::block bounds = on_.upload(starts, "a list of tables");
  const sheaf_launch given{entries, 0, 0, 0, shape.entries, shape.replicas, with_carries ? 1U : 0U,
                           {}};
  kernel.launch(shape.grid, std::array<jit::argument, 4>{given, source, *bounds, *block_});
  ++on_.report.launches;
}

std::unique_ptr<device_table> device_table::grown(const table_layout& layout,
                                                  std::size_t groups) const {
  std::unique_ptr<device_table> larger = of_groups(on_, account_, layout, groups);
  // No two entries share a key, and a lane may be too large for a block's table.
  table_layout global = layout;
  global.shared = global.cached = false;
  std::vector<std::uint64_t> starts(on_.limits.blocks + 1);
  for (std::size_t k = 0; k < starts.size(); ++k) starts[k] = entries * k / on_.limits.blocks;
  larger->merge(global, *block_, starts, has_carries(), groups);
  return larger;
}

}  // namespace sheaf::detail
