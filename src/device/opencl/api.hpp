// The few functions of OpenCL 1.2 that Sheaf calls, declared here so that it builds without the
// headers and runs without the loader.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace sheaf::detail {

struct opencl_api {
  using status = std::int32_t;
  using count = std::uint32_t;
  using flags = std::uint64_t;
  using handle = void*;
  using size = std::size_t;
  /// Releases its object.
  using owned = std::unique_ptr<void, status (*)(handle)>;

  static constexpr status success = 0;
  static constexpr status no_device = -1;
  static constexpr status build_failure = -11;
  static constexpr status bad_build_options = -43;
  static constexpr status no_platform = -1001;

  static constexpr flags all_devices = 0xFFFF'FFFF;
  static constexpr flags read_write = 1;
  static constexpr flags pinned = 1 << 4;
  static constexpr flags for_writing = 2;
  static constexpr flags cpu_device = 2;
  static constexpr flags has_subnormals = 1;
  static constexpr flags has_rounded_division = 1 << 7;

  static constexpr count platform_version = 0x0901;
  static constexpr count device_type = 0x1000;
  static constexpr count compute_units = 0x1002;
  static constexpr count most_group_size = 0x1004;
  static constexpr count most_buffer_bytes = 0x1010;
  static constexpr count float_config = 0x101B;
  static constexpr count memory_bytes = 0x101F;
  static constexpr count local_bytes = 0x1023;
  static constexpr count device_name = 0x102B;
  static constexpr count driver_version = 0x102D;
  static constexpr count profile = 0x102E;
  static constexpr count device_version = 0x102F;
  static constexpr count extensions = 0x1030;
  static constexpr count language_version = 0x103D;
  static constexpr count binary_sizes = 0x1165;
  static constexpr count binaries = 0x1166;
  static constexpr count build_log = 0x1183;
  static constexpr count kernel_group_size = 0x11B0;

  /// Throws device_error if the loader isn't installed.
  static const opencl_api& get();
  /// The same, but null in that case.
  static const opencl_api* find();
  /// Throws device_error, with the status's name, unless `result` is success.
  static void check(status result, std::string_view doing);

  /// The answer of one of the `_info` functions, which `asked` are the first arguments of.
  template <class T>
  static T value(auto query, auto... asked) {
    T answer{};
    check(query(asked..., sizeof(T), static_cast<void*>(&answer), nullptr), "a query");
    return answer;
  }
  static std::string text(auto query, auto... asked) {
    size bytes = 0;
    check(query(asked..., 0, nullptr, &bytes), "a query");
    std::string answer(bytes + 1, '\0');
    check(query(asked..., bytes, answer.data(), nullptr), "a query");
    answer.resize(answer.find('\0'));
    return answer;
  }

  status (*platforms)(count, handle*, count*);
  status (*platform_info)(handle, count, size, void*, size*);
  status (*devices)(handle, flags, count, handle*, count*);
  status (*device_info)(handle, count, size, void*, size*);
  handle (*create_context)(const std::intptr_t*, count, const handle*, void*, void*, status*);
  status (*release_context)(handle);
  handle (*create_queue)(handle, handle, flags, status*);
  status (*release_queue)(handle);
  status (*finish)(handle);
  status (*flush)(handle);
  status (*mark)(handle, count, const handle*, handle*);
  status (*barrier)(handle, count, const handle*, handle*);
  status (*release_event)(handle);
  void* (*map)(handle, handle, count, flags, size, size, count, const handle*, handle*, status*);
  status (*unmap)(handle, handle, void*, count, const handle*, handle*);
  handle (*create_buffer)(handle, flags, size, void*, status*);
  status (*release_buffer)(handle);
  status (*write)(handle, handle, count, size, size, const void*, count, const handle*, handle*);
  status (*read)(handle, handle, count, size, size, void*, count, const handle*, handle*);
  status (*fill)(handle, handle, const void*, size, size, size, count, const handle*, handle*);
  handle (*program_from_text)(handle, count, const char**, const size*, status*);
  handle (*program_from_binary)(handle, count, const handle*, const size*, const char**, status*,
                                status*);
  status (*build)(handle, count, const handle*, const char*, void*, void*);
  status (*build_info)(handle, handle, count, size, void*, size*);
  status (*program_info)(handle, count, size, void*, size*);
  status (*release_program)(handle);
  handle (*create_kernel)(handle, const char*, status*);
  status (*kernel_info)(handle, handle, count, size, void*, size*);
  status (*set_argument)(handle, count, size, const void*);
  status (*launch)(handle, handle, count, const size*, const size*, const size*, count,
                   const handle*, handle*);
  status (*release_kernel)(handle);
};

}  // namespace sheaf::detail
