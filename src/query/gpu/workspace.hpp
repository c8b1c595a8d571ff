// A device as one query uses it, with what is worth keeping for the next.
#pragma once

#include <sys/types.h>

#include <sheaf/query/device.hpp>

#include <map>
#include <mutex>

#include "../../columns/column_view.hpp"
#include "../../device/jit/device.hpp"

namespace sheaf::detail {

/// A device's traits, under the user's limits.
struct workspace_limits {
  /// Throws device_error if the device can't run queries.
  workspace_limits(const jit::device_traits& traits, const device_limits& asked);

  std::size_t group_size;
  /// Enough blocks to fill the device.
  std::size_t blocks;
  std::size_t shared_bytes;
  /// What a block takes unless its table needs more.
  std::size_t usual_shared_bytes;
  std::size_t memory_bytes;
  std::size_t buffer_bytes;
  std::size_t staged_bytes;
  std::int64_t launch_rows;
  bool use_cache;
};

class workspace final : public foreign_memory {
 public:
  using block = std::unique_ptr<jit::memory, std::function<void(jit::memory*)>>;

  workspace(std::unique_ptr<jit::device> opened, const device_limits& asked);
  workspace(const workspace&) = delete;
  workspace& operator=(const workspace&) = delete;
  ~workspace() = default;

  /// It lasts until the query ends.
  jit::kernel& kernel(const std::string& text, const std::string& name);
  /// With any contents. `purpose` is for the error if there is no room.
  block allocate(std::size_t bytes, std::string_view purpose);
  template <class T>
  block upload(std::span<const T> values, std::string_view purpose) {
    block made = allocate(values.size_bytes(), purpose);
    if (!values.empty()) made->write(std::as_bytes(values), 0);
    return made;
  }

  /// One of two, so that one can be filled while a launch reads the other.
  jit::staging& staging(int turn, std::size_t bytes);
  /// The address of its block, as kernels see it.
  std::uint64_t staging_address(int turn);
  void fetch(std::span<const std::uint64_t> addresses, std::size_t width, std::byte* to) override;

  /// Waits for the device, and drops what is too large to keep.
  void end_query();

  const std::unique_ptr<jit::device> device;
  const workspace_limits limits;
  device_report report;

 private:
  struct compiled {
    std::unique_ptr<jit::program> program;
    std::map<std::string, std::unique_ptr<jit::kernel>> kernels;
  };
  struct staged {
    std::unique_ptr<jit::staging> memory;
    std::size_t bytes = 0;
    std::optional<std::uint64_t> address;
  };

  void expect_room(std::size_t bytes, std::string_view purpose) const;
  void keep(std::size_t bytes, std::unique_ptr<jit::memory> done);

  std::map<std::string, compiled> programs_;
  std::array<staged, 2> staged_;
  /// Small blocks by size, since CUDA takes longer to free one than to run a small query.
  std::multimap<std::size_t, std::unique_ptr<jit::memory>> spare_;
  std::size_t used_bytes_ = 0;
};

/// Gives each query a workspace of its own, so that queries may run at once, or inside a stream.
class workspace_pool {
 public:
  using lease = std::unique_ptr<workspace, std::function<void(workspace*)>>;

  workspace_pool(std::string_view name, const device_limits& asked);
  workspace_pool(const workspace_pool&) = delete;
  workspace_pool& operator=(const workspace_pool&) = delete;
  ~workspace_pool();

  lease take();

  jit::device_traits traits;
  /// The CUDA device whose memory its kernels read.
  int gpu = column_view::on_host;

 private:
  device_limits asked_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<workspace>> idle_;
};

}  // namespace sheaf::detail
