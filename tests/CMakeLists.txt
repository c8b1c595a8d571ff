find_package(GTest REQUIRED)
include(GoogleTest)

option(SHEAF_TEST_BUILDS "Also test other optimisation levels, misuse, docs and packaging" ON)

add_library(test_support INTERFACE)
target_include_directories(test_support INTERFACE .)
target_link_libraries(test_support INTERFACE sheaf::sheaf GTest::gmock GTest::gtest_main)

function(add_suite name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support)
  gtest_discover_tests(${name} TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 300)
endfunction()

set(order_tests order/reduce_test.cpp order/scan_test.cpp)
add_suite(unit
  ${order_tests}
  cpu/faults_test.cpp
  cpu/fold_test.cpp
  cpu/loops_test.cpp
  cpu/threads_test.cpp
  index/range_test.cpp
  reduce/composites_test.cpp
  reduce/custom_test.cpp
  reduce/destination_test.cpp
  reduce/functor_test.cpp
  reduce/moments_test.cpp
  reduce/scalars_test.cpp
  reduce/scans_test.cpp
  reduce/tree_test.cpp)
add_suite(allocation cpu/allocation_test.cpp)

set(backend_tests
  backends/buffer_test.cpp
  backends/exact_sum_test.cpp
  backends/group_reduce_test.cpp
  backends/groups_test.cpp
  backends/loops_test.cpp
  backends/order_test.cpp
  backends/reducers_test.cpp
  backends/scatter_test.cpp
  backends/stride_range_test.cpp)
add_suite(backends ${backend_tests} sim/checks_test.cpp)
add_subdirectory(device)

include(docs/examples.cmake)
set(query_page ${PROJECT_SOURCE_DIR}/docs/queries.md)
if(SHEAF_QUERY)
  add_suite(query query/query_test.cpp)
  target_link_libraries(query PRIVATE sheaf::query)
  add_page_test(${query_page})
  target_link_libraries(docs_queries PRIVATE sheaf::query)
  add_subdirectory(query/device query_on_devices)  # `query` is a program there.
  add_subdirectory(query/fuzz query_fuzz)
endif()

set(verify_page ${PROJECT_SOURCE_DIR}/docs/verify.md)
if(SHEAF_VERIFY)
  add_subdirectory(verify)
endif()

set(distributed_page ${PROJECT_SOURCE_DIR}/docs/distributed.md)
if(SHEAF_MPI)
  add_subdirectory(mpi)
endif()

if(SHEAF_CUDA)
  add_subdirectory(cuda)
endif()

if(NOT SHEAF_TEST_BUILDS)
  return()
endif()

add_suite(race sim/race_test.cpp)
target_compile_options(race PRIVATE -fsanitize=thread -O1)
target_link_options(race PRIVATE -fsanitize=thread)

# With `unit` at -O2, the order is tested at each level, and with all that this processor has.
foreach(level IN ITEMS O0 O1 O3 native)
  add_suite(order_${level} ${order_tests})
  set_target_properties(order_${level} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  if(level STREQUAL native)
    target_compile_options(order_${level} PRIVATE -O3 -march=native)
  else()
    target_compile_options(order_${level} PRIVATE -${level})
  endif()
endforeach()

function(add_misuse_test name flags text file)
  add_test(NAME misuse.${name}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/misuse/expect_error.sh ${text} ${CMAKE_CXX_COMPILER}
                   -std=c++20 -I${PROJECT_SOURCE_DIR}/include ${flags}
                   ${CMAKE_CURRENT_SOURCE_DIR}/${file})
endfunction()

function(add_misuse_cases file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(STRINGS ${file} cases REGEX "if defined")
  foreach(line IN LISTS cases)
    string(REGEX MATCH "defined\\((.+)\\) +// (.+)" line "${line}")
    add_misuse_test(${CMAKE_MATCH_1} "-D${CMAKE_MATCH_1};${ARGN}" "${CMAKE_MATCH_2}" ${file})
  endforeach()
endfunction()

add_misuse_cases(misuse/cases.cpp)
add_misuse_test(fast_math -ffast-math "fast-math changes results" misuse/cases.cpp)
add_misuse_test(finite_math -ffinite-math-only "fast-math changes results" misuse/cases.cpp)

# Shows that the cases fail for their own fault, and puts these files before clang-tidy.
add_library(user_files OBJECT misuse/cases.cpp package/main.cpp package/ranges.cpp)
target_link_libraries(user_files PRIVATE sheaf::sheaf)
if(SHEAF_MPI)
  list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_flags)
  add_misuse_cases(mpi/misuse.cpp ${mpi_flags})
  add_library(mpi_user_files OBJECT mpi/misuse.cpp package/ranks.cpp)
  target_link_libraries(mpi_user_files PRIVATE sheaf::mpi)
endif()

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
list(REMOVE_ITEM pages ${query_page} ${verify_page} ${distributed_page})
foreach(page IN LISTS pages ITEMS ${PROJECT_SOURCE_DIR}/README.md)
  add_page_test(${page})
endforeach()

# Each compiles the library anew, so each compiler takes one.
set(way fetch)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set(way install)
endif()
add_test(NAME package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/run.sh ${way} $<$<BOOL:${SHEAF_MPI}>:mpi>)
set_tests_properties(package PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER} PROCESSORS 2)

if(SHEAF_BUILD_EXAMPLES)
  set(SHEAF_NIST_DIR ${PROJECT_SOURCE_DIR}/../shared/data/nist
      CACHE PATH "A folder of NIST's Statistical Reference Datasets")
  add_test(NAME examples.nist COMMAND nist ${SHEAF_NIST_DIR})
  set_tests_properties(examples.nist PROPERTIES SKIP_REGULAR_EXPRESSION "^Skipped")
  add_test(NAME examples.poisson COMMAND poisson 30)
endif()
