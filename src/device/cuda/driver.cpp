#include "driver.hpp"

#include <sheaf/device/discovery.hpp>

#include <array>
#include <string>
#include <vector>

#include "../fail.hpp"
#include "../shared_library.hpp"

namespace sheaf {
namespace detail {
namespace {

struct loaded_driver {
  loaded_driver() {
    const shared_library library = cuda_driver::library();
    if (!library.loaded()) {
      absence = fmt::format("no NVIDIA driver is installed ({})", library.absence());
      return;
    }
    bind_all(library);
    const cuda_driver::status result = api.init(0);
    if (result == cuda_driver::no_device) {
      absence = "the NVIDIA driver finds no device (CUDA_VISIBLE_DEVICES may hide it)";
    } else if (result == cuda_driver::stub_library) {
      absence = "no NVIDIA driver is installed (libcuda.so.1 is the toolkit's stub)";
    } else {
      api.check(result, "starting the driver");
    }
  }

  void bind_all(const shared_library& bind) {
    bind(api.init, "cuInit");
    bind(api.error_name, "cuGetErrorName");
    bind(api.error_text, "cuGetErrorString");
    bind(api.device_count, "cuDeviceGetCount");
    bind(api.device_at, "cuDeviceGet");
    bind(api.device_name, "cuDeviceGetName");
    bind(api.device_memory, "cuDeviceTotalMem_v2");
    bind(api.device_attribute, "cuDeviceGetAttribute");
    bind(api.retain_primary_context, "cuDevicePrimaryCtxRetain");
    bind(api.push_context, "cuCtxPushCurrent_v2");
    bind(api.pop_context, "cuCtxPopCurrent_v2");
    bind(api.current_context, "cuCtxGetCurrent");
    bind(api.context_device, "cuCtxGetDevice");
    bind(api.wait_for_context, "cuCtxSynchronize");
    bind(api.allocate, "cuMemAlloc_v2");
    bind(api.release, "cuMemFree_v2");
    bind(api.allocate_host, "cuMemHostAlloc");
    bind(api.release_host, "cuMemFreeHost");
    bind(api.pointer_attributes, "cuPointerGetAttributes");
    bind(api.upload, "cuMemcpyHtoDAsync_v2");
    bind(api.download, "cuMemcpyDtoHAsync_v2");
    bind(api.fill, "cuMemsetD8Async");
    bind(api.create_stream, "cuStreamCreate");
    bind(api.stream_context, "cuStreamGetCtx");
    bind(api.wait_for_stream, "cuStreamSynchronize");
    bind(api.capture_status, "cuStreamIsCapturing");
    bind(api.exchange_capture_mode, "cuThreadExchangeStreamCaptureMode");
  }

  cuda_driver api{};
  /// Why there is nothing to run on, if so.
  std::string absence;
};

// Never destroyed, because a static buffer may outlive any other static.
const loaded_driver& loaded() {
  static const auto* const driver = new loaded_driver;
  return *driver;
}

}  // namespace

shared_library cuda_driver::library() { return {"libcuda.so.1", "sheaf::cuda: the NVIDIA driver"}; }

const cuda_driver* cuda_driver::find() {
  return loaded().absence.empty() ? &loaded().api : nullptr;
}

const cuda_driver& cuda_driver::get() {
  if (find() == nullptr) fail("sheaf::cuda: {}", loaded().absence);
  return loaded().api;
}

void cuda_driver::check(status result, std::string_view doing) const {
  if (result == success) return;
  const char* name = nullptr;
  const char* text = nullptr;
  if (error_name(result, &name) != success || error_text(result, &text) != success) {
    fail("sheaf::cuda: {} failed with status {}", doing, result);
  }
  fail("sheaf::cuda: {} failed: {} ({})", doing, text, name);
}

}  // namespace detail

std::vector<device_info> cuda_devices() {
  const detail::cuda_driver* api = detail::cuda_driver::find();
  if (api == nullptr) return {};
  const auto check = [api](int result) { api->check(result, "listing the devices"); };
  int count = 0;
  check(api->device_count(&count));

  std::vector<device_info> found;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    check(api->device_at(&device, ordinal));
    const auto attribute = [&](int which) {
      int value = 0;
      check(api->device_attribute(&value, which, device));
      return value;
    };
    std::array<char, 256> name{};
    check(api->device_name(name.data(), name.size() - 1, device));
    std::size_t memory = 0;
    check(api->device_memory(&memory, device));
    found.push_back({ordinal, name.data(), memory,
                     attribute(detail::cuda_driver::multiprocessor_count),
                     (10 * attribute(detail::cuda_driver::capability_major)) +
                         attribute(detail::cuda_driver::capability_minor)});
  }
  return found;
}

}  // namespace sheaf
