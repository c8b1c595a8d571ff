#pragma once

#include <sheaf/device/error.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace sheaf {

struct device_info {
  /// As in `sheaf::cuda{{.device = ordinal}}`.
  int ordinal;
  std::string name;
  std::size_t memory_bytes;
  int multiprocessors;
  /// 90 stands for compute capability 9.0.
  int capability;
};

/// The GPUs that this process may use: none if there is no NVIDIA driver, or if it finds none.
/// Throws device_error for a driver that is there but broken.
std::vector<device_info> cuda_devices();

}  // namespace sheaf
