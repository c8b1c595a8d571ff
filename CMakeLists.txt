cmake_minimum_required(VERSION 3.25)
project(sheaf VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Parallel loops and reductions with the same bits on any thread count")

option(SHEAF_BUILD_EXAMPLES "Build the examples" OFF)
option(SHEAF_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(SHEAF_CUDA "Build the tests, examples and benchmarks for a GPU too, with nvcc" OFF)
option(SHEAF_QUERY "Build sheaf::query, for grouped aggregates" ON)
set(verify_default OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  set(verify_default AUTO)
endif()
set(SHEAF_VERIFY ${verify_default} CACHE STRING
    "Build sheaf::verify and the sheaf program: ON, OFF, or AUTO for if their libraries are there")
set(mpi_default AUTO)
if(SKBUILD)
  set(mpi_default OFF)
endif()
set(SHEAF_MPI ${mpi_default} CACHE STRING "Build sheaf::mpi: ON, OFF, or AUTO for if MPI is there")
option(SHEAF_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
  endif()
  option(BUILD_TESTING "Build the tests" ON)
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow>")
endif()

# The library itself needs no CUDA toolkit.
if(SHEAF_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 90)
  endif()
  enable_language(CUDA)
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(TBB 2021 REQUIRED)
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)
find_package(fmt REQUIRED)
# A wheel may need no library that it doesn't bring.
set(fmt_target fmt::fmt)
if(SKBUILD)
  set(fmt_target fmt::fmt-header-only)
endif()

add_library(sheaf_range INTERFACE)
target_compile_features(sheaf_range INTERFACE cxx_std_20)
set(with_nvcc "$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>")
if(CMAKE_VERSION VERSION_LESS 3.25.2)  # Debian 12's doesn't know that nvcc has C++20.
  target_compile_options(sheaf_range INTERFACE $<${with_nvcc}:-std=c++20>)
else()
  target_compile_features(sheaf_range INTERFACE cuda_std_20)
endif()
target_include_directories(sheaf_range INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# ThreadSanitizer must see a simulated kernel's threads, but not the code that switches them.
set(fiber_sources
  src/simt/cpu/groups.cpp
  src/simt/host/block.cpp
  src/simt/host/crew.cpp
  src/simt/host/fiber.cpp
  src/simt/sim/sim.cpp)
set_source_files_properties(${fiber_sources} PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)

# The library, with only the flags that its users' code needs to compile.
add_library(sheaf_relaxed
  ${fiber_sources}
  src/cpu/common_sums.cpp
  src/cpu/cpu.cpp
  src/cpu/exact_fold.cpp
  src/cpu/feed.cpp
  src/cpu/float_mode.cpp
  src/cpu/lease.cpp
  src/cpu/schedule.cpp
  src/cpu/team.cpp
  src/cpu/workers.cpp
  src/device/buffer.cpp
  src/device/cuda/driver.cpp
  src/device/cuda/gpu.cpp
  src/device/queue.cpp
  src/device/sim/memory.cpp
  src/reduce/scratch.cpp
  src/scatter/host_tables.cpp
  src/scatter/round_bins.cpp
  src/simt/cuda/cuda.cpp
  src/simt/launch_shape.cpp)
target_link_libraries(sheaf_relaxed
  PUBLIC sheaf_range
  PRIVATE TBB::tbb Threads::Threads Boost::context ${fmt_target} ${CMAKE_DL_LIBS})
target_compile_options(sheaf_relaxed INTERFACE
  "$<${with_nvcc}:--extended-lambda;--expt-relaxed-constexpr>")
# A parent project's Debug build would else pay for an unoptimised scheduler in every call.
# Nor may its flags touch the exact arithmetic.
set(own_flags -O2 -fno-fast-math -ffp-contract=off)
target_compile_options(sheaf_relaxed PRIVATE ${own_flags})
set(library_properties
  POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(sheaf_relaxed PROPERTIES OUTPUT_NAME sheaf ${library_properties})

# Equal bits need equal items, so users' code must not be contracted into FMA either.
add_library(sheaf_sheaf INTERFACE)
target_link_libraries(sheaf_sheaf INTERFACE sheaf_relaxed)
# Before 12.3, g++ fuses complex products in spite of that when it vectorises straight-line code.
set(fusing_gcc "$<AND:$<COMPILE_LANG_AND_ID:CXX,GNU>,$<VERSION_LESS:$<CXX_COMPILER_VERSION>,12.3>>")
target_compile_options(sheaf_sheaf INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>
  $<${fusing_gcc}:-fno-tree-slp-vectorize>
  "$<${with_nvcc}:--fmad=false;-Xcompiler=-ffp-contract=off,-fno-tree-slp-vectorize>")

set(target_names range relaxed sheaf)
if(SHEAF_QUERY)
  include(cmake/query.cmake)
  list(APPEND target_names query)
endif()
if(SHEAF_MPI)
  include(cmake/mpi.cmake)
endif()
if(SHEAF_VERIFY)
  include(cmake/verify.cmake)
endif()

set(sheaf_targets "")
foreach(name IN LISTS target_names)
  add_library(sheaf::${name} ALIAS sheaf_${name})
  # In a system header, nvcc drops a call to host code without a word.
  set_target_properties(sheaf_${name} PROPERTIES EXPORT_NAME ${name} EXPORT_NO_SYSTEM ON SYSTEM OFF)
  list(APPEND sheaf_targets sheaf_${name})
endforeach()

if(SHEAF_INSTALL)
  include(cmake/install.cmake)
endif()
if(SKBUILD)
  add_subdirectory(python)
endif()
if(SHEAF_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(SHEAF_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
