// The few functions of the CUDA driver that Sheaf calls, declared here so that it builds without
// the toolkit and runs without the driver.
#pragma once

#include <cstddef>
#include <string_view>

struct CUstream_st;

namespace sheaf::detail {

class shared_library;

struct cuda_driver {
  using status = int;
  using context = struct opaque_context*;
  using stream = CUstream_st*;

  static constexpr status success = 0;
  static constexpr status out_of_memory = 2;
  static constexpr status stub_library = 34;
  static constexpr status no_device = 100;
  static constexpr status invalid_context = 201;

  static constexpr int multiprocessor_count = 16;
  static constexpr int capability_major = 75;
  static constexpr int capability_minor = 76;
  static constexpr int most_shared_bytes = 97;
  static constexpr int pointer_memory_type = 2;
  static constexpr int relaxed_capture = 2;
  static constexpr unsigned blocking_stream = 0;
  static constexpr unsigned non_blocking_stream = 1;
  static constexpr unsigned mapped_memory = 2;

  /// The loaded and initialised driver. Throws device_error if there is none, or no GPU.
  static const cuda_driver& get();
  /// The same, but null in those two cases.
  static const cuda_driver* find();
  /// For the functions that only some parts need.
  static shared_library library();

  /// Throws device_error, with the driver's words, unless `result` is success.
  void check(status result, std::string_view doing) const;

  status (*init)(unsigned);
  status (*error_name)(status, const char**);
  status (*error_text)(status, const char**);
  status (*device_count)(int*);
  status (*device_at)(int*, int);
  status (*device_name)(char*, int, int);
  status (*device_memory)(std::size_t*, int);
  status (*device_attribute)(int*, int, int);
  status (*retain_primary_context)(context*, int);
  status (*push_context)(context);
  status (*pop_context)(context*);
  status (*current_context)(context*);
  status (*context_device)(int*);
  status (*wait_for_context)();
  status (*allocate)(void**, std::size_t);
  status (*release)(void*);
  status (*allocate_host)(void**, std::size_t, unsigned);
  status (*release_host)(void*);
  status (*pointer_attributes)(unsigned, int*, void**, const void*);
  status (*upload)(void*, const void*, std::size_t, stream);
  status (*download)(void*, const void*, std::size_t, stream);
  status (*fill)(void*, unsigned char, std::size_t, stream);
  status (*create_stream)(stream*, unsigned);
  status (*stream_context)(stream, context*);
  status (*wait_for_stream)(stream);
  status (*capture_status)(stream, int*);
  status (*exchange_capture_mode)(int*);
};

}  // namespace sheaf::detail
