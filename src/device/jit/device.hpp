// Devices that compile kernel text at run time: OpenCL's, and NVIDIA's through NVRTC.
// One thread at a time may use a device and all that it has made.
#pragma once

#include <sheaf/device/error.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace sheaf::detail::jit {

enum class language : std::uint8_t { opencl, cuda };

struct device_traits {
  /// What `open` takes, such as "opencl:0".
  std::string id{};
  language speaks = language::opencl;
  std::string name{};
  /// The platform and the driver, with their versions.
  std::string driver{};
  /// 120 for OpenCL C 1.2, or 90 for compute capability 9.0.
  int version = 0;
  bool is_cpu = false;
  bool doubles = true;
  bool int64 = true;
  bool int64_atomics = true;
  bool float_subnormals = true;
  /// Whether float division and square roots can be correctly rounded.
  bool rounded_division = true;
  std::size_t compute_units = 0;
  std::size_t most_group_size = 0;
  std::size_t most_local_bytes = 0;
  std::size_t most_buffer_bytes = 0;
  std::size_t memory_bytes = 0;
};

/// A block on the device, which must outlive it. Operations are ordered with launches.
class memory {
 public:
  virtual ~memory() = default;
  /// The host's bytes are free again on return.
  virtual void write(std::span<const std::byte> from, std::size_t offset) = 0;
  /// Waits, and so reports a kernel's failure.
  virtual void read(std::span<std::byte> to, std::size_t offset) = 0;
  virtual void fill(std::byte value, std::size_t bytes) = 0;
  /// What a kernel takes for a pointer to it.
  virtual void* const& handle() const = 0;
};

/// A block on the device, with pinned memory on the host that is copied to it beside launches.
/// Neither may change between `send` and the end of the launches that read the block.
class staging {
 public:
  virtual ~staging() = default;
  virtual std::byte* host() = 0;
  virtual memory& block() = 0;
  /// Returns without waiting.
  virtual void send(std::size_t offset, std::size_t bytes) = 0;
  /// Makes later launches wait for what has been sent.
  virtual void receive() = 0;
};

/// A view of one argument of a kernel.
struct argument {
  argument(const memory& block)
      : address(static_cast<const void*>(&block.handle())), bytes(sizeof(void*)) {}
  template <class T>
    requires std::is_trivially_copyable_v<T> && (!std::is_pointer_v<T>)
  argument(const T& value) : address(&value), bytes(sizeof(T)) {}

  const void* address;
  std::size_t bytes;
};

struct grid {
  std::size_t groups;
  std::size_t group_size;
  /// For a kernel that has SHEAF_LOCAL_PARAMETER, and else 0.
  std::size_t local_bytes = 0;
};

/// It must not outlive its program.
class kernel {
 public:
  virtual ~kernel() = default;
  virtual std::size_t most_group_size() const = 0;
  /// Returns without waiting.
  virtual void launch(const grid& shape, std::span<const argument> arguments) = 0;
};

class program {
 public:
  virtual ~program() = default;
  virtual std::unique_ptr<kernel> find(const std::string& name) = 0;

  bool from_cache = false;
};

struct source {
  /// In the dialect of dialect.hpp, or in the device's own language.
  std::string text{};
  std::vector<std::string> options{};
  bool use_cache = true;
};

class device {
 public:
  virtual ~device() = default;

  const device_traits& traits() const { return traits_; }
  /// Throws compile_error, with the log.
  std::unique_ptr<program> compile(const source& code);
  virtual std::unique_ptr<memory> allocate(std::size_t bytes) = 0;
  virtual std::unique_ptr<staging> stage(std::size_t bytes) = 0;
  /// For all launches and copies.
  virtual void wait() = 0;
  /// Makes later launches wait for another library's event, which is a cudaEvent_t.
  virtual void wait_for(void* event) = 0;

 protected:
  explicit device(device_traits traits) : traits_(std::move(traits)) {}

  /// Also sets `binary`, unless that is null.
  virtual std::unique_ptr<program> build(const std::string& text,
                                         const std::vector<std::string>& options,
                                         std::string* binary) = 0;
  /// Throws device_error if the driver refuses it. A binary needn't hold its options: PoCL's forget
  /// to flush subnormals.
  virtual std::unique_ptr<program> load(const std::string& binary,
                                        const std::vector<std::string>& options) = 0;
  /// Whatever else decides the binary, beside the traits.
  virtual std::string compiler() const { return {}; }

 private:
  device_traits traits_;
};

/// Empty if no driver is installed.
std::vector<device_traits> list_opencl();
std::vector<device_traits> list_cuda();

/// Opens "opencl", "cuda", or either with ":N". Throws std::invalid_argument for another name, and
/// device_error if it isn't there. Both list the devices that are.
std::unique_ptr<device> open(std::string_view id);

/// Compiles for a compute capability, with no driver. All else throws device_error.
std::unique_ptr<device> open_cuda_compiler(int capability);

}  // namespace sheaf::detail::jit
