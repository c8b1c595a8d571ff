add_executable(device_query merge_test.cpp oclgrind_copies.cpp resident_test.cpp scan_test.cpp)
target_link_libraries(device_query PRIVATE test_support sheaf::query sheaf::jit)
set_target_properties(device_query PROPERTIES ENABLE_EXPORTS ON)
# The time goes into the library and the driver.
target_compile_options(device_query PRIVATE -O0)

# Kernels stay in the build folder, and PoCL compiles each once for all sizes of block.
set(environment
  XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache
  POCL_WORK_GROUP_SPECIALIZATION=0
  LSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/tests/verify/leaks.txt:print_suppressions=0)
if(SHEAF_CUDA)
  target_compile_definitions(device_query PRIVATE WITH_NVRTC)
  list(APPEND environment LD_LIBRARY_PATH=${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}/lib64)
endif()

# One process runs them all, because they share kernels.
add_test(NAME device_query.opencl COMMAND device_query --gtest_filter=-*/cuda)
add_test(NAME device_query.cuda COMMAND device_query --gtest_filter=*/cuda)
set_tests_properties(device_query.cuda PROPERTIES SKIP_REGULAR_EXPRESSION "There is no GPU")
set(names device_query.opencl device_query.cuda)

if(NOT CMAKE_CXX_FLAGS MATCHES sanitize=address)  # Each wants to be the first library loaded.
  add_test(NAME device_query.oclgrind
           COMMAND oclgrind --data-races --uninitialized $<TARGET_FILE:device_query>
                   --gtest_filter=*SmallCase*/opencl)
  set_tests_properties(device_query.oclgrind PROPERTIES FAIL_REGULAR_EXPRESSION "Kernel: |OCLGRIND")
  list(APPEND names device_query.oclgrind)
endif()
set_tests_properties(${names} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900)
