find_package(benchmark REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED)
find_package(Kokkos 4 QUIET)

add_executable(sheaf_bench
  bandwidth.cpp
  bodies.cpp
  cells.cpp
  composites.cpp
  exact.cpp
  loops.cpp
  main.cpp
  report.cpp
  scans.cpp
  spans.cpp
  untuned.cpp)
target_link_libraries(sheaf_bench PRIVATE
  sheaf::relaxed benchmark::benchmark fmt::fmt OpenMP::OpenMP_CXX TBB::tbb)
# Sheaf's kernels choose their own vectorisers, but the peers' must not lose one to its flags.
target_compile_options(sheaf_bench PRIVATE -ffp-contract=off)
target_compile_definitions(sheaf_bench PRIVATE BENCH_FLAGS="${CMAKE_CXX_FLAGS}")

if(Kokkos_FOUND)
  target_link_libraries(sheaf_bench PRIVATE Kokkos::kokkos)
  target_compile_definitions(sheaf_bench PRIVATE BENCH_KOKKOS="${Kokkos_VERSION}")
endif()

# One reduction per file, for compile_time.sh to time.
add_library(compile_sheaf OBJECT EXCLUDE_FROM_ALL compile/with_sheaf.cpp)
target_link_libraries(compile_sheaf PRIVATE sheaf::sheaf)
if(Kokkos_FOUND)
  add_library(compile_kokkos OBJECT EXCLUDE_FROM_ALL compile/with_kokkos.cpp)
  target_link_libraries(compile_kokkos PRIVATE Kokkos::kokkos)
endif()

find_program(SHEAF_ICPX icpx DOC "The DPC++ compiler, for the nd_range benchmark")
add_library(groups_main OBJECT groups/main.cpp)
target_link_libraries(groups_main PUBLIC sheaf::sheaf)
if(SHEAF_ICPX)
  cmake_path(GET SHEAF_ICPX PARENT_PATH icpx_bin)
  set(peer ${CMAKE_CURRENT_BINARY_DIR}/libsycl_peer.so)
  add_custom_command(OUTPUT ${peer} DEPENDS groups/sycl_peer.cxx groups/sycl_peer.hpp
    COMMAND ${SHEAF_ICPX} -fsycl -O3 -shared -fPIC -Wl,-rpath,${icpx_bin}/../lib -o ${peer}
            ${CMAKE_CURRENT_SOURCE_DIR}/groups/sycl_peer.cxx)
  add_executable(groups_bench ${peer})
  target_link_libraries(groups_bench PRIVATE groups_main ${peer})
  # DPC++ brings its own libraries, which it finds when the program starts.
  target_link_options(groups_bench PRIVATE LINKER:--allow-shlib-undefined)
endif()

if(SHEAF_MPI)
  add_executable(mpi_bench mpi/main.cpp)
  target_include_directories(mpi_bench PRIVATE ../tests)
  target_link_libraries(mpi_bench PRIVATE sheaf::mpi fmt::fmt OpenMP::OpenMP_CXX)
  foreach(peer IN ITEMS portable_peer native_peer)
    add_library(${peer} OBJECT mpi/peer.cpp)
    target_compile_definitions(${peer} PRIVATE PEER=${peer})
    target_link_libraries(${peer} PRIVATE OpenMP::OpenMP_CXX)
    target_link_libraries(mpi_bench PRIVATE ${peer})
  endforeach()
  target_compile_options(native_peer PRIVATE -O3 -march=native -ffast-math -funroll-loops)
endif()

if(SHEAF_CUDA)
  add_executable(gpu_bench gpu/main.cu)
  target_link_libraries(gpu_bench PRIVATE sheaf::sheaf)
endif()

if(SHEAF_QUERY)
  add_subdirectory(query/device)
endif()
