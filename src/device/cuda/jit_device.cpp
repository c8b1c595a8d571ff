// Kernel text on an NVIDIA GPU, in the context and on the stream that sheaf::cuda uses.
#include <sheaf/device/discovery.hpp>

#include <algorithm>

#include "../fail.hpp"
#include "../jit/backends.hpp"
#include "../shared_library.hpp"
#include "gpu.hpp"
#include "nvrtc.hpp"

namespace sheaf::detail::jit {
namespace {

struct module_api {
  using status = cuda_driver::status;
  static constexpr unsigned untimed_event = 2;
  static constexpr int most_threads = 0;
  static constexpr int most_dynamic_shared_bytes = 8;

  module_api() {
    const shared_library bind = cuda_driver::library();
    bind(driver_version, "cuDriverGetVersion");
    bind(load, "cuModuleLoadData");
    bind(unload, "cuModuleUnload");
    bind(find, "cuModuleGetFunction");
    bind(attribute, "cuFuncGetAttribute");
    bind(set_attribute, "cuFuncSetAttribute");
    bind(launch, "cuLaunchKernel");
    bind(create_event, "cuEventCreate");
    bind(destroy_event, "cuEventDestroy_v2");
    bind(record_event, "cuEventRecord");
    bind(wait_for_event, "cuStreamWaitEvent");
  }

  /// Only once the driver is known to be there.
  static const module_api& get() {
    static const module_api once;
    return once;
  }

  status (*driver_version)(int*) = nullptr;
  status (*load)(void**, const void*) = nullptr;
  status (*unload)(void*) = nullptr;
  status (*find)(void**, void*, const char*) = nullptr;
  status (*attribute)(int*, int, void*) = nullptr;
  status (*set_attribute)(void*, int, int) = nullptr;
  status (*launch)(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   cuda_driver::stream, const void**, void**) = nullptr;
  status (*create_event)(void**, unsigned) = nullptr;
  status (*destroy_event)(void*) = nullptr;
  status (*record_event)(void*, cuda_driver::stream) = nullptr;
  status (*wait_for_event)(cuda_driver::stream, void*, unsigned) = nullptr;
};

/// Makes one call of the driver with the GPU current.
void call(gpu& on, std::string_view doing, auto function, auto... arguments) {
  const space_guard current(on);
  cuda_driver::get().check(function(arguments...), doing);
}

void finish(gpu& on) {
  call(on, "a kernel or a copy", cuda_driver::get().wait_for_stream, on.main_stream);
}

class cuda_memory final : public memory {
 public:
  cuda_memory(gpu& on, std::size_t bytes, memory_kind kind = memory_kind::device)
      : on_(on), kind_(kind) {
    const space_guard current(on);
    block_ = on.allocate(bytes, 1, kind);
  }
  cuda_memory(const cuda_memory&) = delete;
  cuda_memory& operator=(const cuda_memory&) = delete;
  ~cuda_memory() override { on_.release(block_, kind_); }

  void write(std::span<const std::byte> from, std::size_t offset) override {
    call(on_, "copying to the device", api_.upload, at(offset), from.data(), from.size(),
         on_.main_stream);
    finish(on_);  // The driver reads pinned memory only later.
  }
  void read(std::span<std::byte> to, std::size_t offset) override {
    call(on_, "a kernel or a copy", api_.download, to.data(), at(offset), to.size(),
         on_.main_stream);
    finish(on_);
  }
  void fill(std::byte value, std::size_t bytes) override {
    call(on_, "filling memory", api_.fill, block_, static_cast<unsigned char>(value), bytes,
         on_.main_stream);
  }
  void* const& handle() const override { return block_; }

 private:
  std::byte* at(std::size_t offset) const { return static_cast<std::byte*>(block_) + offset; }

  const cuda_driver& api_ = cuda_driver::get();
  gpu& on_;
  memory_kind kind_;
  void* block_ = nullptr;
};

class cuda_staging final : public staging {
 public:
  cuda_staging(gpu& on, std::size_t bytes)
      : on_(on), block_(on, bytes), pinned_(on, bytes, memory_kind::mapped) {
    call(on, doing, api_.create_event, &sent_, module_api::untimed_event);
  }
  cuda_staging(const cuda_staging&) = delete;
  cuda_staging& operator=(const cuda_staging&) = delete;
  ~cuda_staging() override { api_.destroy_event(sent_); }

  std::byte* host() override { return static_cast<std::byte*>(pinned_.handle()); }
  memory& block() override { return block_; }

  void send(std::size_t offset, std::size_t bytes) override {
    call(on_, doing, cuda_driver::get().upload, static_cast<std::byte*>(block_.handle()) + offset,
         host() + offset, bytes, on_.copy_stream);
  }
  void receive() override {
    call(on_, doing, api_.record_event, sent_, on_.copy_stream);
    call(on_, doing, api_.wait_for_event, on_.main_stream, sent_, 0U);
  }

 private:
  static constexpr const char* doing = "copying to the device";

  const module_api& api_ = module_api::get();
  gpu& on_;
  cuda_memory block_;
  cuda_memory pinned_;
  void* sent_ = nullptr;
};

class cuda_kernel final : public kernel {
 public:
  cuda_kernel(gpu& on, void* module, const std::string& name) : on_(on) {
    call(on, fmt::format("finding the kernel '{}'", name), api_.find, &function_, module,
         name.c_str());
  }

  std::size_t most_group_size() const override {
    int threads = 0;
    call(on_, "looking at a kernel", api_.attribute, &threads, module_api::most_threads, function_);
    return threads;
  }

  void launch(const grid& shape, std::span<const argument> arguments) override {
    if (shape.groups == 0) return;
    if (std::max({shape.groups, shape.group_size, shape.local_bytes}) > INT32_MAX) {
      fail("sheaf::cuda: {} groups of {} with {} local bytes are too many", shape.groups,
           shape.group_size, shape.local_bytes);
    }
    // Beyond 48 KiB, a kernel has to ask.
    if (shape.local_bytes > allowed_local_bytes_) {
      call(on_, "asking for shared memory", api_.set_attribute, function_,
           module_api::most_dynamic_shared_bytes, static_cast<int>(shape.local_bytes));
      allowed_local_bytes_ = shape.local_bytes;
    }
    std::vector<const void*> addresses(arguments.size());
    std::ranges::transform(arguments, addresses.begin(), &argument::address);
    call(on_, "launching a kernel", api_.launch, function_, static_cast<unsigned>(shape.groups), 1U,
         1U, static_cast<unsigned>(shape.group_size), 1U, 1U,
         static_cast<unsigned>(shape.local_bytes), on_.main_stream, addresses.data(), nullptr);
  }

 private:
  const module_api& api_ = module_api::get();
  gpu& on_;
  void* function_ = nullptr;
  std::size_t allowed_local_bytes_ = 0;
};

gpu& present(gpu* on) {
  if (on == nullptr) fail("sheaf::cuda: this device was opened only to compile");
  return *on;
}

class cuda_program final : public program {
 public:
  cuda_program(gpu* on, const std::string& binary) : on_(on) {
    if (on != nullptr)
      call(*on, "loading a kernel", module_api::get().load, &module_, binary.data());
  }
  cuda_program(const cuda_program&) = delete;
  cuda_program& operator=(const cuda_program&) = delete;

  // A failure stays with the context, and the next call reports it.
  ~cuda_program() override {
    try {
      if (on_ == nullptr) return;
      finish(*on_);
      call(*on_, "unloading a kernel", module_api::get().unload, module_);
    } catch (const device_error&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  std::unique_ptr<kernel> find(const std::string& name) override {
    return std::make_unique<cuda_kernel>(present(on_), module_, name);
  }

 private:
  gpu* on_;
  void* module_ = nullptr;
};

class cuda_device final : public device {
 public:
  /// Without a GPU, it only compiles.
  cuda_device(device_traits traits, gpu* on) : device(std::move(traits)), on_(on) {}

  std::unique_ptr<memory> allocate(std::size_t bytes) override {
    return std::make_unique<cuda_memory>(present(on_), std::max<std::size_t>(bytes, 1));
  }
  std::unique_ptr<staging> stage(std::size_t bytes) override {
    return std::make_unique<cuda_staging>(present(on_), bytes);
  }
  void wait() override {
    gpu& on = present(on_);
    call(on, "a copy", cuda_driver::get().wait_for_stream, on.copy_stream);
    finish(on);
  }
  void wait_for(void* event) override {
    gpu& on = present(on_);
    call(on, "waiting for the input", module_api::get().wait_for_event, on.main_stream, event, 0U);
  }

 private:
  std::unique_ptr<program> build(const std::string& text, const std::vector<std::string>& options,
                                 std::string* binary) override {
    const std::string code = nvrtc::compile(text, options, traits().version);
    if (binary != nullptr) *binary = code;
    return load(code, options);
  }
  std::unique_ptr<program> load(const std::string& binary,
                                const std::vector<std::string>& /*options*/) override {
    return std::make_unique<cuda_program>(on_, binary);
  }
  std::string compiler() const override { return compiler_; }

  gpu* on_;
  std::string compiler_ = nvrtc::version();
};

device_traits traits_of(const device_info& found) {
  const cuda_driver& api = cuda_driver::get();
  const auto check = [&](int result) { api.check(result, "listing the devices"); };
  int version = 0;
  int id = 0;
  int local_bytes = 0;
  check(module_api::get().driver_version(&version));
  check(api.device_at(&id, found.ordinal));
  check(api.device_attribute(&local_bytes, cuda_driver::most_shared_bytes, id));
  return {.id = fmt::format("cuda:{}", found.ordinal),
          .speaks = language::cuda,
          .name = found.name,
          .driver = fmt::format("CUDA driver {}.{}", version / 1000, version % 1000 / 10),
          .version = found.capability,
          .compute_units = static_cast<std::size_t>(found.multiprocessors),
          .most_group_size = 1024,
          .most_local_bytes = static_cast<std::size_t>(local_bytes),
          .most_buffer_bytes = found.memory_bytes,
          .memory_bytes = found.memory_bytes};
}

}  // namespace

std::vector<device_traits> list_cuda() {
  const std::vector<device_info> found = cuda_devices();
  std::vector<device_traits> all(found.size());
  std::ranges::transform(found, all.begin(), traits_of);
  return all;
}

std::unique_ptr<device> open_cuda(int ordinal) {
  gpu& on = gpu::at(ordinal);
  return std::make_unique<cuda_device>(list_cuda().at(ordinal), &on);
}

std::unique_ptr<device> open_cuda_compiler(int capability) {
  return std::make_unique<cuda_device>(device_traits{.id = "cuda",
                                                     .speaks = language::cuda,
                                                     .name = fmt::format("sm_{}", capability),
                                                     .driver = nvrtc::version(),
                                                     .version = capability},
                                       nullptr);
}

}  // namespace sheaf::detail::jit
