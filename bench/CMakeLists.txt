find_package(benchmark REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED)
find_package(Kokkos 4 QUIET)

add_executable(sheaf_bench
  bandwidth.cpp
  bodies.cpp
  cells.cpp
  composites.cpp
  loops.cpp
  main.cpp
  report.cpp
  scans.cpp
  spans.cpp)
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
