# Compiles and runs kernel text. It loads OpenCL and NVRTC at run time, so it builds without them.
include_guard()
find_path(SHEAF_XXHASH_DIR xxhash.h REQUIRED DOC "The folder of xxHash's header")

add_library(sheaf_jit
  src/device/cuda/jit_device.cpp
  src/device/cuda/nvrtc.cpp
  src/device/jit/cache.cpp
  src/device/jit/device.cpp
  src/device/jit/dialect.cpp
  src/device/opencl/api.cpp
  src/device/opencl/device.cpp)
target_link_libraries(sheaf_jit PUBLIC sheaf_relaxed PRIVATE ${fmt_target} ${CMAKE_DL_LIBS})
target_include_directories(sheaf_jit SYSTEM PRIVATE ${SHEAF_XXHASH_DIR})
set_target_properties(sheaf_jit PROPERTIES ${library_properties})
list(APPEND target_names jit)
