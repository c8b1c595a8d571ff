#include "chunks.hpp"

#include "../../columns/reject.hpp"

namespace sheaf::detail {
namespace {

/// Small batches are joined, but a stream's don't pile up.
constexpr std::size_t most_segments = 4096;

bool is_resident(const batch& one) {
  return std::ranges::any_of(
      one.columns, [](const column_view& view) { return view.gpu() != column_view::on_host; });
}

}  // namespace

std::vector<batch> chunk::on_host(foreign_memory& memory,
                                  std::span<const std::int64_t> picked) const {
  std::vector<batch> made;
  for (const segment& one : segments) {
    const auto some =
        picked.first(std::ranges::lower_bound(picked, one.position + one.count) - picked.begin());
    picked = picked.subspan(some.size());
    if (some.empty()) continue;
    const auto order = std::make_shared<std::vector<std::int64_t>>(some.begin(), some.end());
    for (std::int64_t& row : *order) row += one.first - one.position;
    batch& picks = made.emplace_back(batch{std::ssize(some), {}, order});
    for (const column_view& view : one.from.columns) {
      picks.columns.push_back(view.gpu() == column_view::on_host ? view.through(order->data())
                                                                 : view.fetched(memory, *order));
    }
  }
  return made;
}

bool chunk_reader::read_batch() {
  taken_ = 0;
  pending_ = ended_ ? std::nullopt : reader_.next(columns_);
  ended_ = !pending_;
  if (!pending_) return false;
  for (const column_view& view : pending_->columns) {
    if (view.gpu() != column_view::on_host && view.gpu() != gpu_) {
      reject("column '{}' is on the device cuda:{}, so the query must run there, and not on {}",
             view.name(), view.gpu(), on_.device->traits().id);
    }
  }
  if (pending_->ready != nullptr && is_resident(*pending_)) on_.device->wait_for(pending_->ready);
  for (std::size_t k = 0; k < pending_->columns.size(); ++k) {
    column_view& view = pending_->columns[k];
    if (view.gpu() != column_view::on_host && (planned_.host_reads[k] || !view.place_for_kernels()))
      view = view.fetched(on_);
  }
  return true;
}

std::int64_t chunk_reader::most_rows(const chunk& like) const {
  std::size_t row_bytes = 0;
  for (const device_input& input : planned_.inputs)
    row_bytes += like.is_in_place(input) ? 0 : input.staged_bytes() + 1;
  if (row_bytes == 0) return on_.limits.launch_rows;
  // Some is left for the gaps between the arrays.
  const auto fitting = static_cast<std::int64_t>(on_.limits.staged_bytes / row_bytes);
  return std::clamp<std::int64_t>(fitting - 256, 1, on_.limits.launch_rows);
}

chunk chunk_reader::next(const std::function<void()>& waiting) {
  chunk made;
  while (made.segments.size() < most_segments && (pending_ || read_batch())) {
    waiting();
    const batch& from = *pending_;  // NOLINT(bugprone-unchecked-optional-access)
    const bool resident = is_resident(from);
    if (resident && made.rows > 0) break;
    if (from.rows > 0) {
      segment& last = made.segments.emplace_back(segment{from, taken_, 0, made.rows});
      last.count = std::min(from.rows - taken_, most_rows(made) - made.rows);
      made.rows += last.count;
      taken_ += last.count;
    }
    if (taken_ == from.rows) pending_.reset();
    if (made.rows > 0 && (resident || made.rows == most_rows(made))) break;
  }
  return made;
}

}  // namespace sheaf::detail
