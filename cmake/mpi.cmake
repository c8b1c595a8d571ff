# Calls across MPI ranks. A parent project compiles them only if it links them.
if(PROJECT_IS_TOP_LEVEL)
  set(MPI_CXX_SKIP_MPICXX ON)  # MPI's old C++ bindings draw warnings.
endif()
find_package(MPI 3 QUIET COMPONENTS CXX)
if(SHEAF_MPI STREQUAL AUTO AND NOT MPI_CXX_FOUND)
  message(STATUS "Leaving out sheaf::mpi, which needs MPI 3")
  set(SHEAF_MPI OFF)
  return()
elseif(NOT MPI_CXX_FOUND)
  message(FATAL_ERROR "SHEAF_MPI needs MPI 3. On Debian: libopenmpi-dev")
endif()

add_library(sheaf_mpi
  src/mpi/channel.cpp
  src/mpi/collective_call.cpp
  src/mpi/exact_op.cpp
  src/mpi/heading.cpp
  src/mpi/message.cpp)
target_link_libraries(sheaf_mpi PUBLIC sheaf_sheaf MPI::MPI_CXX PRIVATE ${fmt_target})
if(SHEAF_QUERY)
  target_sources(sheaf_mpi PRIVATE src/mpi/aggregate.cpp)
  target_link_libraries(sheaf_mpi PUBLIC sheaf_query)
endif()
target_compile_options(sheaf_mpi PRIVATE ${own_flags})
set_target_properties(sheaf_mpi PROPERTIES ${library_properties})
if(NOT PROJECT_IS_TOP_LEVEL AND NOT SHEAF_INSTALL)
  set_target_properties(sheaf_mpi PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
list(APPEND target_names mpi)
