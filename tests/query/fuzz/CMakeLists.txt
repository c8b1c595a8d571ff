add_library(fuzz_targets OBJECT arrow.cpp state.cpp)
target_link_libraries(fuzz_targets PUBLIC sheaf::query)
target_include_directories(fuzz_targets SYSTEM PRIVATE ${SHEAF_XXHASH_DIR})

add_suite(fuzz seeded_test.cpp)
target_link_libraries(fuzz PRIVATE fuzz_targets)

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cpp)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
