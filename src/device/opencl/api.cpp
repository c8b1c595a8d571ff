#include "api.hpp"

#include <map>

#include "../fail.hpp"
#include "../shared_library.hpp"

namespace sheaf::detail {
namespace {

struct loaded_api {
  loaded_api() {
    if (!bind.loaded()) return;
    bind(api.platforms, "clGetPlatformIDs");
    bind(api.platform_info, "clGetPlatformInfo");
    bind(api.devices, "clGetDeviceIDs");
    bind(api.device_info, "clGetDeviceInfo");
    bind(api.create_context, "clCreateContext");
    bind(api.release_context, "clReleaseContext");
    bind(api.create_queue, "clCreateCommandQueue");
    bind(api.release_queue, "clReleaseCommandQueue");
    bind(api.finish, "clFinish");
    bind(api.flush, "clFlush");
    bind(api.mark, "clEnqueueMarkerWithWaitList");
    bind(api.barrier, "clEnqueueBarrierWithWaitList");
    bind(api.release_event, "clReleaseEvent");
    bind(api.map, "clEnqueueMapBuffer");
    bind(api.unmap, "clEnqueueUnmapMemObject");
    bind(api.create_buffer, "clCreateBuffer");
    bind(api.release_buffer, "clReleaseMemObject");
    bind(api.write, "clEnqueueWriteBuffer");
    bind(api.read, "clEnqueueReadBuffer");
    bind(api.fill, "clEnqueueFillBuffer");
    bind(api.program_from_text, "clCreateProgramWithSource");
    bind(api.program_from_binary, "clCreateProgramWithBinary");
    bind(api.build, "clBuildProgram");
    bind(api.build_info, "clGetProgramBuildInfo");
    bind(api.program_info, "clGetProgramInfo");
    bind(api.release_program, "clReleaseProgram");
    bind(api.create_kernel, "clCreateKernel");
    bind(api.kernel_info, "clGetKernelWorkGroupInfo");
    bind(api.set_argument, "clSetKernelArg");
    bind(api.launch, "clEnqueueNDRangeKernel");
    bind(api.release_kernel, "clReleaseKernel");
  }

  // Tools such as Oclgrind stand in for the loader by being preloaded. Null is the process itself.
  shared_library bind{
      dlsym(RTLD_DEFAULT, "clGetPlatformIDs") != nullptr ? nullptr : "libOpenCL.so.1",
      "sheaf: the OpenCL loader"};
  opencl_api api{};
};

const loaded_api& loaded() {
  static const loaded_api once;
  return once;
}

}  // namespace

const opencl_api* opencl_api::find() { return loaded().bind.loaded() ? &loaded().api : nullptr; }

const opencl_api& opencl_api::get() {
  if (find() == nullptr) fail("sheaf: OpenCL isn't installed ({})", loaded().bind.absence());
  return loaded().api;
}

void opencl_api::check(status result, std::string_view doing) {
  if (result == success) return;
  const std::map<status, std::string_view> causes = {
      {-2, "the device isn't available"},
      {-3, "the device has no compiler"},
      {-4, "out of device memory"},
      {-5, "out of resources, or a kernel has failed"},
      {-6, "out of host memory"},
      {-30, "a bad value"},
      {-42, "a bad binary"},
      {-46, "no such kernel"},
      {-49, "too many arguments"},
      {-51, "an argument of the wrong size"},
      {-52, "too few arguments"},
      {-54, "a bad group size"},
      {-55, "a bad group size"},
      {-61, "out of device memory for a buffer of that size"}};
  const auto cause = causes.find(result);
  fail("sheaf: OpenCL: {} failed: {} (status {})", doing,
       cause != causes.end() ? cause->second : "the driver refuses", result);
}

}  // namespace sheaf::detail
