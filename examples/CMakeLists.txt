find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED)

add_executable(poisson poisson/main.cpp)
if(SHEAF_CUDA)
  target_sources(poisson PRIVATE poisson/gpu.cu)
  target_compile_definitions(poisson PRIVATE POISSON_GPU)
endif()
target_link_libraries(poisson PRIVATE sheaf::sheaf fmt::fmt OpenMP::OpenMP_CXX)

if(SHEAF_MPI)
  add_executable(poisson_mpi poisson/ranks.cpp)
  target_link_libraries(poisson_mpi PRIVATE sheaf::mpi fmt::fmt)
endif()

add_executable(nist nist.cpp)
target_link_libraries(nist PRIVATE sheaf::sheaf fmt::fmt)
