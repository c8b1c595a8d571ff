set(mpirun ${PROJECT_SOURCE_DIR}/tools/mpirun.sh)

# Open MPI itself leaks, from plug-ins that are unloaded before they could be suppressed by name.
set(environment ASAN_OPTIONS=detect_leaks=0 XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache)

function(set_mpi_properties name)
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 300 PROCESSORS 2 ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77)
endfunction()

function(add_mpi_test name ranks)
  add_test(NAME ${name} COMMAND ${mpirun} ${ranks} ${ARGN})
  set_mpi_properties(${name})
endfunction()

add_library(mpi_main OBJECT main.cpp)
target_include_directories(mpi_main PUBLIC ..)
target_link_libraries(mpi_main PUBLIC sheaf::mpi GTest::gmock)

# Each suite runs on 5 ranks, and within those on communicators of 1 to 5.
function(add_mpi_suite name)
  add_executable(mpi_${name} ${ARGN})
  target_link_libraries(mpi_${name} PRIVATE mpi_main)
  add_mpi_test(mpi.${name} 5 $<TARGET_FILE:mpi_${name}>)
endfunction()

# With sanitizers, it would take two minutes.
if(SHEAF_TEST_BUILDS)
  add_mpi_suite(calls reduce_test.cpp faults_test.cpp reducers_test.cpp scan_test.cpp)
endif()
# These have many reducers, which are slow to optimise for each instruction set.
set_source_files_properties(faults_test.cpp reducers_test.cpp scan_test.cpp
                            PROPERTIES COMPILE_OPTIONS -O0)
if(SHEAF_QUERY)
  add_mpi_suite(aggregate aggregate_test.cpp)

  set(docs_launcher ${mpirun} 3)
  add_page_test(${distributed_page} ${CMAKE_CURRENT_SOURCE_DIR}/frame.cpp.in)
  target_link_libraries(docs_distributed PRIVATE sheaf::mpi)
  set_mpi_properties(docs.distributed)
endif()
if(SHEAF_CUDA)
  add_mpi_suite(gpu gpu_test.cu)
endif()

if(SHEAF_BUILD_EXAMPLES)
  foreach(ranks IN ITEMS 1 2 3 5)
    add_mpi_test(examples.poisson_mpi.${ranks} ${ranks} $<TARGET_FILE:poisson_mpi> 30)
  endforeach()
endif()
