// Oclgrind 21.10 forgets which bytes of a buffer are initialised whenever the host writes a part of
// it, and keeps what it knew of a released one for the next. It tracks a kernel's stores rightly.
// So under Oclgrind, which is the only case where Sheaf finds OpenCL among the program's own
// symbols, a kernel makes each copy, and no buffer is released.
#include <dlfcn.h>

#include <array>
#include <map>
#include <vector>

#include "../../../src/device/opencl/api.hpp"

namespace {

using cl = sheaf::detail::opencl_api;

template <class Function>
Function real(const char* name) {
  return reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
}

cl::handle context_of(cl::handle queue) {
  constexpr cl::count queue_context = 0x1090;
  return cl::value<cl::handle>(real<decltype(cl::device_info)>("clGetCommandQueueInfo"), queue,
                               queue_context);
}

cl::handle copier(const cl& api, cl::handle context) {
  static std::map<cl::handle, cl::handle> kernels;
  cl::handle& kernel = kernels[context];
  if (kernel != nullptr) return kernel;
  const char* text =
      "kernel void copy(global const uchar* from, global uchar* to, ulong first, ulong bytes) {"
      "  for (ulong k = 0; k < bytes; ++k) to[first + k] = from[k];"
      "}";
  cl::handle program = api.program_from_text(context, 1, &text, nullptr, nullptr);
  cl::check(api.build(program, 0, nullptr, "-fno-builtin", nullptr, nullptr), "compiling");
  return kernel = api.create_kernel(program, "copy", nullptr);
}

cl::status copy(cl::handle queue, cl::handle to, cl::size first, cl::size bytes, const void* from) {
  const cl& api = cl::get();
  cl::handle context = context_of(queue);
  cl::handle whole = api.create_buffer(context, cl::read_write, bytes, nullptr, nullptr);
  real<decltype(cl::write)>("clEnqueueWriteBuffer")(queue, whole, 1, 0, bytes, from, 0, nullptr,
                                                    nullptr);
  cl::handle kernel = copier(api, context);
  const std::array<const void*, 4> arguments{static_cast<void*>(&whole), static_cast<void*>(&to),
                                             &first, &bytes};
  for (cl::count k = 0; k < arguments.size(); ++k) api.set_argument(kernel, k, 8, arguments.at(k));
  const cl::size one = 1;
  cl::check(api.launch(queue, kernel, 1, nullptr, &one, &one, 0, nullptr, nullptr), "copying");
  return api.finish(queue);
}

}  // namespace

extern "C" {

cl::status clEnqueueWriteBuffer(cl::handle queue, cl::handle to, cl::count, cl::size first,
                                cl::size bytes, const void* from, cl::count, const cl::handle*,
                                cl::handle*) {
  return copy(queue, to, first, bytes, from);
}

cl::status clEnqueueFillBuffer(cl::handle queue, cl::handle to, const void* pattern, cl::size,
                               cl::size first, cl::size bytes, cl::count, const cl::handle*,
                               cl::handle*) {
  return copy(queue, to, first, bytes,
              std::vector(bytes, *static_cast<const char*>(pattern)).data());
}

cl::status clReleaseMemObject(cl::handle) { return cl::success; }
}
