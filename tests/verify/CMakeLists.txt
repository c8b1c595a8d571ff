# Each run of the tests keeps its kernels in the build folder.
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(environment
  XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache
  LSAN_OPTIONS=suppressions=${here}/leaks.txt:print_suppressions=0
  SHEAF=$<TARGET_FILE:sheaf_cli>)
set(cli_cases Program)
if(NOT CMAKE_CXX_FLAGS MATCHES sanitize=address)  # Each wants to be the first library loaded.
  list(APPEND cli_cases Oclgrind)
endif()

add_executable(verify
  ../device/cache_test.cpp
  ../device/jit_test.cpp
  functor_test.cpp
  rules_test.cpp
  source_test.cpp
  table_test.cpp)
target_link_libraries(verify PRIVATE test_support sheaf::verify sheaf::jit)
# The time goes into the library and the driver.
target_compile_options(verify PRIVATE -O0)

if(SHEAF_QUERY)
  target_sources(verify PRIVATE queries_test.cpp)
  target_link_libraries(verify PRIVATE sheaf::query)
  list(APPEND cli_cases Queries)
else()
  list(APPEND cli_cases WithoutQueries)
endif()

if(SHEAF_CUDA)
  set_source_files_properties(functor_test.cpp PROPERTIES LANGUAGE CUDA)
  target_compile_definitions(verify PRIVATE WITH_NVRTC)
  add_dependencies(verify fake_driver)
  list(APPEND cli_cases Nvrtc)
  list(APPEND environment LD_LIBRARY_PATH=${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}/lib64
                          FAKE_DRIVER_DIR=$<TARGET_FILE_DIR:fake_driver>)
endif()

# One process runs them all, because a driver takes a second to start.
add_test(NAME verify COMMAND verify)
set(names verify docs.verify_program)
foreach(case IN LISTS cli_cases)
  add_test(NAME cli.${case} COMMAND python3 ${here}/cli_test.py ${case})
  list(APPEND names cli.${case})
endforeach()

add_page_test(${verify_page})
target_link_libraries(docs_verify_program PRIVATE sheaf::verify GTest::gtest_main)
set_tests_properties(${names} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300)
