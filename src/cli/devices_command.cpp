#include <fmt/core.h>

#include "../verify/run/target.hpp"
#include "commands.hpp"

namespace sheaf::cli {

namespace {

using detail::jit::device_traits;

void show_name(const device_traits& device) {
  fmt::print("{:<10}{}\n{:<10}{}\n", device.id, device.name, "", device.driver);
}

void show_all(const char* family, const std::vector<device_traits>& devices) {
  if (devices.empty()) fmt::print("No {} driver finds a device.\n", family);
  for (const device_traits& device : devices) {
    show_name(device);
    const auto has = [](bool present) { return present ? "" : "no "; };
    fmt::print("{:<10}{} compute units, {} MiB, groups of {} with {} KiB\n", "",
               device.compute_units, device.memory_bytes >> 20, device.most_group_size,
               device.most_local_bytes >> 10);
    fmt::print("{:<10}{}doubles, {}float subnormals, {}64-bit atomics\n", "", has(device.doubles),
               has(device.float_subnormals), has(device.int64_atomics));
  }
}

}  // namespace

int devices_command() {
  show_name(verify::host_traits());
  show_all("OpenCL", detail::jit::list_opencl());
  show_all("CUDA", detail::jit::list_cuda());
  return succeeded;
}

}  // namespace sheaf::cli
