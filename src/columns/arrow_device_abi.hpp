// The structs of the Arrow C device interface. They stay out of the public headers, where their
// guards would hide the macros that other libraries declare beside them.
#pragma once

#include <sheaf/columns/arrow_abi.hpp>

#include <array>

struct ArrowDeviceArray {
  static constexpr std::int32_t cpu = 1;
  static constexpr std::int32_t cuda = 2;
  static constexpr std::int32_t cuda_host = 3;
  static constexpr std::int32_t cuda_managed = 13;

  ArrowArray array;
  std::int64_t device_id;
  std::int32_t device_type;
  /// For CUDA, null or the address of a cudaEvent_t.
  void* sync_event;
  std::array<std::int64_t, 3> reserved;
};

struct ArrowDeviceArrayStream {
  std::int32_t device_type;
  int (*get_schema)(ArrowDeviceArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowDeviceArrayStream*, ArrowDeviceArray*);
  const char* (*get_last_error)(ArrowDeviceArrayStream*);
  void (*release)(ArrowDeviceArrayStream*);
  void* private_data;
};
