// Two GPUs whose memory is the heap, and which run no kernel. The function that `failing_call`
// names returns `failing_status`.
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "../../src/device/cuda/driver.hpp"

using context = sheaf::detail::cuda_driver::context;
using stream = sheaf::detail::cuda_driver::stream;

namespace {

int attribute(int which) {
  if (which == 97) return 65536;
  return which == 75 ? 8 : which % 70;
}

}  // namespace

extern "C" {

const char* failing_call = "";
int failing_status = 0;
int pushed_contexts = 0;

#define CALL(name, parameters, ...)                                     \
  int name parameters {                                                 \
    if (std::string_view(failing_call) == #name) return failing_status; \
    __VA_ARGS__;                                                        \
    return 0;                                                           \
  }

// clang-format off
CALL(cuInit, (unsigned))
CALL(cuGetErrorName, (int, const char** name), *name = "CUDA_ERROR_FAKE")
CALL(cuGetErrorString, (int, const char** text), *text = "the driver's words")
CALL(cuDeviceGetCount, (int* count), *count = 2)
CALL(cuDeviceGet, (int* device, int ordinal), *device = ordinal)
CALL(cuDeviceGetName, (char* name, int size, int), std::strncpy(name, "Fake GPU", size))
CALL(cuDeviceTotalMem_v2, (std::size_t* bytes, int), *bytes = 1000)
CALL(cuDeviceGetAttribute, (int* value, int which, int), *value = attribute(which))
CALL(cuDevicePrimaryCtxRetain, (context* out, int), *out = context(&pushed_contexts))
CALL(cuCtxPushCurrent_v2, (context), ++pushed_contexts)
CALL(cuCtxPopCurrent_v2, (context*), --pushed_contexts)
CALL(cuCtxGetCurrent, (context* out), *out = nullptr)
CALL(cuCtxGetDevice, (int* device), *device = 1)
CALL(cuCtxSynchronize, ())
CALL(cuMemAlloc_v2, (void** block, std::size_t bytes), *block = std::malloc(bytes))
CALL(cuMemFree_v2, (void* block), std::free(block))
CALL(cuMemHostAlloc, (void** block, std::size_t bytes, unsigned), *block = std::malloc(bytes))
CALL(cuMemFreeHost, (void* block), std::free(block))
CALL(cuPointerGetAttributes, (unsigned, int*, void**, const void*))
CALL(cuMemcpyHtoDAsync_v2, (void* to, const void* from, std::size_t n, stream), std::memcpy(to, from, n))
CALL(cuMemcpyDtoHAsync_v2, (void* to, const void* from, std::size_t n, stream), std::memcpy(to, from, n))
CALL(cuMemsetD8Async, (void* to, unsigned char byte, std::size_t n, stream), std::memset(to, byte, n))
CALL(cuStreamCreate, (stream* out, unsigned), *out = stream(&failing_status))
CALL(cuStreamGetCtx, (stream, context* out), *out = context(&pushed_contexts))
CALL(cuStreamSynchronize, (stream))
CALL(cuStreamIsCapturing, (stream, int* state), *state = 0)
CALL(cuThreadExchangeStreamCaptureMode, (int*))
CALL(cuDriverGetVersion, (int* version), *version = 13000)
CALL(cuModuleLoadData, (void** module, const void*), *module = &failing_status)
CALL(cuModuleUnload, (void*))
CALL(cuEventCreate, (void** event, unsigned), *event = &failing_status)
CALL(cuEventDestroy_v2, (void*))
CALL(cuEventRecord, (void*, stream))
CALL(cuStreamWaitEvent, (stream, void*, unsigned))
CALL(cuModuleGetFunction, (void** function, void*, const char*), *function = &failing_status)
CALL(cuFuncGetAttribute, (int* value, int, void*), *value = 1024)
CALL(cuFuncSetAttribute, (void*, int, int))
CALL(cuLaunchKernel, (void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, stream, const void**, void**))
// clang-format on
}
