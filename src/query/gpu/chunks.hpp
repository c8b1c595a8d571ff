// Cuts the input into the rows of one launch each.
#pragma once

#include "../../columns/batch_reader.hpp"
#include "device_plan.hpp"
#include "workspace.hpp"

namespace sheaf::detail {

/// Rows of one batch, and their `position` in a chunk.
struct segment {
  batch from;
  std::int64_t first;
  std::int64_t count;
  std::int64_t position;
};

struct chunk {
  /// Whether the kernel reads an input where it is. Such a chunk has one segment.
  bool is_in_place(const device_input& input) const {
    return input.column != no_step &&
           segments[0].from.columns[input.column].gpu() != column_view::on_host;
  }
  /// Some rows, which are in order, as batches on the host.
  std::vector<batch> on_host(foreign_memory& memory, std::span<const std::int64_t> picked) const;

  std::vector<segment> segments;
  std::int64_t rows = 0;
};

class chunk_reader {
 public:
  /// The workspace's kernels read the memory of the CUDA device `gpu`.
  chunk_reader(batch_reader& reader, std::span<const wanted_column> columns,
               const device_plan& planned, workspace& on, int gpu)
      : reader_(reader), columns_(columns), planned_(planned), on_(on), gpu_(gpu) {}

  /// It has no rows at the end. `waiting` is called for each batch.
  chunk next(const std::function<void()>& waiting);

 private:
  bool read_batch();
  std::int64_t most_rows(const chunk& like) const;

  batch_reader& reader_;
  std::span<const wanted_column> columns_;
  const device_plan& planned_;
  workspace& on_;
  int gpu_;
  std::optional<batch> pending_;
  std::int64_t taken_ = 0;
  bool ended_ = false;
};

}  // namespace sheaf::detail
