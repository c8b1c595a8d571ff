// Queries on GPUs and OpenCL devices, with the bits of the CPU.
#pragma once

#include <sheaf/device/error.hpp>
#include <sheaf/query/query.hpp>

namespace sheaf {
namespace detail {
class workspace_pool;
/// Compiles a kernel of a report with NVRTC, which needs no GPU. Throws compile_error.
void compile_for_cuda(const std::string& text, int capability);
}  // namespace detail

/// Each is the device's own unless it is given. They decide speed, never a result.
struct device_limits {
  /// The threads in a block, which is a power of two.
  std::optional<std::int64_t> group_size{};
  /// The most shared memory that a block takes.
  std::optional<std::int64_t> shared_bytes{};
  /// The most device memory that a query takes.
  std::optional<std::int64_t> memory_bytes{};
  /// The most rows in a launch.
  std::optional<std::int64_t> launch_rows{};
  /// Whether kernels are kept on disk too.
  bool use_cache = true;
};

/// What a call did on a device.
struct device_report {
  std::int64_t rows = 0;
  /// Those that spilled to the host. A merge counts groups as rows.
  std::int64_t host_rows = 0;
  std::int64_t launches = 0;
  /// One for each layout of the table, in order, such as "shared_direct".
  std::vector<std::string> strategies{};
  /// The text of each kernel that this device had to compile, or to load from the cache on disk.
  std::vector<std::string> compiled{};
  double compile_seconds = 0;
};

/// Copies share compiled kernels and pinned memory, so keep one. Any threads may use it at once.
class device {
 public:
  /// "cuda", "opencl", or either with ":N". Throws std::invalid_argument for another name, and
  /// device_error if the device isn't there, or lacks doubles or 64-bit atomics.
  explicit device(std::string_view name, const device_limits& limits = {});

  /// Such as "opencl:0".
  std::string id() const;
  detail::workspace_pool& workspaces() const { return *workspaces_; }

  /// Reads the input, takes the rows that spill, and makes the result.
  cpu host{};

 private:
  std::shared_ptr<detail::workspace_pool> workspaces_;
};

/// As on the CPU. They also throw device_error, as when the device's memory runs out.
table aggregate(const device& on, source rows, const query& asked, const run_options& options = {});
partial_result partial(const device& on, source rows, const query& asked,
                       const run_options& options = {});
partial_result merge(std::span<const partial_result> parts, const run_options& options,
                     const device& on);

/// The plan, the host's part in it, and the generated source. It reads no rows, so the table has
/// the layout that holds any keys.
std::string explain(const device& on, const source& rows, const query& asked);

}  // namespace sheaf
