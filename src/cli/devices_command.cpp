#include <fmt/core.h>

#include "../verify/run/target.hpp"
#include "commands.hpp"

namespace sheaf::cli {

int devices_command() {
  const auto show = [](const detail::jit::device_traits& device) {
    fmt::print("{:<10}{}\n{:<10}{}\n", device.id, device.name, "", device.driver);
  };
  show(verify::host_traits());
  for (const detail::jit::device_traits& device : detail::jit::list_devices()) {
    show(device);
    const auto has = [](bool present) { return present ? "" : "no "; };
    fmt::print("{:<10}{} compute units, {} MiB, groups of {} with {} KiB\n", "",
               device.compute_units, device.memory_bytes >> 20, device.most_group_size,
               device.most_local_bytes >> 10);
    fmt::print("{:<10}{}doubles, {}float subnormals, {}64-bit atomics\n", "", has(device.doubles),
               has(device.float_subnormals), has(device.int64_atomics));
  }
  return succeeded;
}

}  // namespace sheaf::cli
