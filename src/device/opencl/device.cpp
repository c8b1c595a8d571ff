#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "../fail.hpp"
#include "../jit/backends.hpp"
#include "api.hpp"

namespace sheaf::detail::jit {
namespace {

using cl = opencl_api;

/// Calls a function that makes an object and takes a place for its status last.
cl::owned make(std::string_view doing, cl::status (*release)(cl::handle), auto create,
               auto... arguments) {
  cl::status result = cl::success;
  cl::owned made(create(arguments..., &result), release);
  cl::check(result, doing);
  return made;
}

std::vector<cl::handle> listed(cl::status none, auto list, auto... asked) {
  cl::count count = 0;
  const cl::status result = list(asked..., 0, nullptr, &count);
  if (result == none || (result == cl::success && count == 0)) return {};
  cl::check(result, "listing the devices");
  std::vector<cl::handle> found(count);
  cl::check(list(asked..., count, found.data(), nullptr), "listing the devices");
  return found;
}

/// 120 for "OpenCL C 1.2 and so on".
int version_in(const std::string& text) {
  const std::size_t dot = text.find('.');
  if (dot == std::string::npos || dot == 0) return 0;
  return (100 * (text[dot - 1] - '0')) + (10 * (text[dot + 1] - '0'));
}

struct found_device {
  cl::handle platform;
  cl::handle id;
  device_traits traits;
};

device_traits traits_of(const cl& api, cl::handle platform, cl::handle id, std::size_t ordinal) {
  const auto text = [&](cl::count which) { return cl::text(api.device_info, id, which); };
  const auto number = [&](cl::count which) {
    return cl::value<std::uint64_t>(api.device_info, id, which);
  };
  const auto has = [extensions = text(cl::extensions)](const char* name) {
    return extensions.find(name) != std::string::npos;
  };
  // A 3.0 device names an older language here, and compiles 3.0 too.
  const int version = version_in(text(cl::device_version));
  return {.id = fmt::format("opencl:{}", ordinal),
          .speaks = language::opencl,
          .name = text(cl::device_name),
          .driver = fmt::format("{}, driver {}",
                                cl::text(api.platform_info, platform, cl::platform_version),
                                text(cl::driver_version)),
          .version = version >= 300 ? version : version_in(text(cl::language_version)),
          .is_cpu = (number(cl::device_type) & cl::cpu_device) != 0,
          .doubles = has("cl_khr_fp64"),
          .int64 = text(cl::profile) == "FULL_PROFILE" || has("cles_khr_int64"),
          .int64_atomics = has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"),
          .float_subnormals = (number(cl::float_config) & cl::has_subnormals) != 0,
          .rounded_division = (number(cl::float_config) & cl::has_rounded_division) != 0,
          .compute_units = cl::value<cl::count>(api.device_info, id, cl::compute_units),
          .most_group_size = number(cl::most_group_size),
          .most_local_bytes = number(cl::local_bytes),
          .most_buffer_bytes = number(cl::most_buffer_bytes),
          .memory_bytes = number(cl::memory_bytes)};
}

std::vector<found_device> find_devices(const cl& api) {
  // Drivers start in their first listing, and PoCL's shows no device to a second thread meanwhile.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  std::vector<found_device> found;
  for (cl::handle platform : listed(cl::no_platform, api.platforms)) {
    for (cl::handle id : listed(cl::no_device, api.devices, platform, cl::all_devices)) {
      found.push_back({platform, id, traits_of(api, platform, id, found.size())});
    }
  }
  return found;
}

struct connection {
  const cl& api;
  cl::handle id;
  cl::owned context;
  cl::owned queue;
  /// For copies that run beside kernels.
  cl::owned copies;
};

class opencl_memory final : public memory {
 public:
  opencl_memory(const connection& to, std::size_t bytes, cl::flags kind = 0)
      : to_(to),
        buffer_(make(fmt::format("allocating {} bytes", bytes), to.api.release_buffer,
                     to.api.create_buffer, to.context.get(), cl::read_write | kind, bytes,
                     nullptr)) {}

  void write(std::span<const std::byte> from, std::size_t offset) override {
    copy(to_.api.write, from, offset, "copying to the device");
  }
  void read(std::span<std::byte> to, std::size_t offset) override {
    copy(to_.api.read, to, offset, "a kernel or a copy");
  }
  void fill(std::byte value, std::size_t bytes) override {
    if (bytes == 0) return;
    // Drivers on a CPU store one pattern at a time, so the longest is much the fastest.
    std::array<std::byte, 128> pattern{};
    pattern.fill(value);
    const std::size_t length = std::min(pattern.size(), bytes & -bytes);
    cl::check(to_.api.fill(to_.queue.get(), handle_, pattern.data(), length, 0, bytes, 0, nullptr,
                           nullptr),
              "filling memory");
  }
  void* const& handle() const override { return handle_; }

 private:
  void copy(auto call, auto host, std::size_t offset, const char* doing) {
    if (host.empty()) return;
    constexpr cl::count blocking = 1;
    cl::check(call(to_.queue.get(), handle_, blocking, offset, host.size(), host.data(), 0, nullptr,
                   nullptr),
              doing);
  }

  const connection& to_;
  cl::owned buffer_;
  cl::handle handle_ = buffer_.get();
};

class opencl_staging final : public staging {
 public:
  opencl_staging(const connection& to, std::size_t bytes)
      : to_(to), block_(to, bytes), pinned_(to, bytes, cl::pinned) {
    cl::status result = cl::success;
    host_ =
        static_cast<std::byte*>(to.api.map(to.copies.get(), pinned_.handle(), 1, cl::for_writing, 0,
                                           bytes, 0, nullptr, nullptr, &result));
    cl::check(result, "pinning memory");
  }
  opencl_staging(const opencl_staging&) = delete;
  opencl_staging& operator=(const opencl_staging&) = delete;
  ~opencl_staging() override {
    to_.api.unmap(to_.copies.get(), pinned_.handle(), host_, 0, nullptr, nullptr);
    to_.api.finish(to_.copies.get());
  }

  std::byte* host() override { return host_; }
  memory& block() override { return block_; }

  void send(std::size_t offset, std::size_t bytes) override {
    cl::check(to_.api.write(to_.copies.get(), block_.handle(), 0, offset, bytes, host_ + offset, 0,
                            nullptr, nullptr),
              doing);
    cl::check(to_.api.flush(to_.copies.get()), doing);
  }
  void receive() override {
    cl::handle sent = nullptr;
    cl::check(to_.api.mark(to_.copies.get(), 0, nullptr, &sent), doing);
    const cl::owned owner(sent, to_.api.release_event);
    cl::check(to_.api.flush(to_.copies.get()), doing);
    cl::check(to_.api.barrier(to_.queue.get(), 1, &sent, nullptr), doing);
  }

 private:
  static constexpr const char* doing = "copying to the device";

  const connection& to_;
  opencl_memory block_;
  opencl_memory pinned_;
  std::byte* host_ = nullptr;
};

class opencl_kernel final : public kernel {
 public:
  opencl_kernel(const connection& to, cl::handle program, const std::string& name)
      : to_(to),
        kernel_(make(fmt::format("finding the kernel '{}'", name), to.api.release_kernel,
                     to.api.create_kernel, program, name.c_str())) {}

  std::size_t most_group_size() const override {
    return cl::value<std::size_t>(to_.api.kernel_info, kernel_.get(), to_.id,
                                  cl::kernel_group_size);
  }

  void launch(const grid& shape, std::span<const argument> arguments) override {
    if (shape.groups == 0) return;
    cl::count position = 0;
    const auto pass = [&](std::size_t bytes, const void* address) {
      cl::check(to_.api.set_argument(kernel_.get(), position++, bytes, address),
                "passing an argument");
    };
    for (const argument& each : arguments) pass(each.bytes, each.address);
    if (shape.local_bytes > 0) pass(shape.local_bytes, nullptr);
    const std::size_t items = shape.groups * shape.group_size;
    cl::check(to_.api.launch(to_.queue.get(), kernel_.get(), 1, nullptr, &items, &shape.group_size,
                             0, nullptr, nullptr),
              "launching a kernel");
    cl::check(to_.api.flush(to_.queue.get()), "launching a kernel");
  }

 private:
  const connection& to_;
  cl::owned kernel_;
};

class opencl_program final : public program {
 public:
  opencl_program(const connection& to, cl::owned made, const std::string& options)
      : to_(to), program_(std::move(made)) {
    const cl::status result =
        to.api.build(program_.get(), 1, &to.id, options.c_str(), nullptr, nullptr);
    if (result == cl::build_failure || result == cl::bad_build_options) {
      throw compile_error(
          fmt::format("sheaf: the OpenCL compiler refuses the {}:\n{}",
                      result == cl::build_failure ? "source" : "options '" + options + "'",
                      cl::text(to.api.build_info, program_.get(), to.id, cl::build_log)));
    }
    cl::check(result, "compiling");
  }

  std::unique_ptr<kernel> find(const std::string& name) override {
    return std::make_unique<opencl_kernel>(to_, program_.get(), name);
  }

  std::string binary() const {
    const auto query = to_.api.program_info;
    std::string bytes(cl::value<std::size_t>(query, program_.get(), cl::binary_sizes), '\0');
    char* place = bytes.data();
    cl::check(
        query(program_.get(), cl::binaries, sizeof(place), static_cast<void*>(&place), nullptr),
        "fetching the binary");
    return bytes;
  }

 private:
  const connection& to_;
  cl::owned program_;
};

connection connect(const cl& api, const found_device& found) {
  constexpr std::intptr_t platform_key = 0x1084;
  const std::array<std::intptr_t, 3> properties = {
      platform_key, reinterpret_cast<std::intptr_t>(found.platform), 0};
  cl::owned context = make("opening the device", api.release_context, api.create_context,
                           properties.data(), 1U, &found.id, nullptr, nullptr);
  const auto make_queue = [&] {
    return make("opening the device", api.release_queue, api.create_queue, context.get(), found.id,
                cl::flags{0});
  };
  cl::owned queue = make_queue();
  cl::owned copies = make_queue();
  return {api, found.id, std::move(context), std::move(queue), std::move(copies)};
}

class opencl_device final : public device {
 public:
  opencl_device(const cl& api, const found_device& found)
      : device(found.traits), to_(connect(api, found)) {}
  ~opencl_device() override { to_.api.finish(to_.queue.get()); }

  std::unique_ptr<memory> allocate(std::size_t bytes) override {
    return std::make_unique<opencl_memory>(to_, std::max<std::size_t>(bytes, 1));
  }
  std::unique_ptr<staging> stage(std::size_t bytes) override {
    return std::make_unique<opencl_staging>(to_, bytes);
  }
  void wait() override {
    for (const cl::owned* one : {&to_.copies, &to_.queue})
      cl::check(to_.api.finish(one->get()), "a kernel or a copy");
  }
  void wait_for(void* /*event*/) override { fail("sheaf: OpenCL can't wait for an event of CUDA"); }

 private:
  std::unique_ptr<program> build(const std::string& text, const std::vector<std::string>& options,
                                 std::string* binary) override {
    const char* start = text.c_str();
    const std::size_t length = text.size();
    auto built = std::make_unique<opencl_program>(
        to_,
        make("compiling", to_.api.release_program, to_.api.program_from_text, to_.context.get(), 1U,
             &start, &length),
        fmt::format("{}", fmt::join(options, " ")));
    if (binary != nullptr) *binary = built->binary();
    return built;
  }

  std::unique_ptr<program> load(const std::string& binary,
                                const std::vector<std::string>& options) override {
    const char* start = binary.data();
    const std::size_t length = binary.size();
    return std::make_unique<opencl_program>(
        to_,
        make("loading a binary", to_.api.release_program, to_.api.program_from_binary,
             to_.context.get(), 1U, &to_.id, &length, &start, nullptr),
        fmt::format("{}", fmt::join(options, " ")));
  }

  connection to_;
};

}  // namespace

std::vector<device_traits> list_opencl() {
  if (cl::find() == nullptr) return {};
  const std::vector<found_device> found = find_devices(cl::get());
  std::vector<device_traits> all(found.size());
  std::ranges::transform(found, all.begin(), &found_device::traits);
  return all;
}

std::unique_ptr<device> open_opencl(int ordinal) {
  const std::vector<found_device> found = find_devices(cl::get());
  if (ordinal >= std::ssize(found)) {
    fail("sheaf: there is no device opencl:{}: the OpenCL drivers find {}", ordinal, found.size());
  }
  return std::make_unique<opencl_device>(cl::get(), found[ordinal]);
}

}  // namespace sheaf::detail::jit
