include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/sheaf)
get_target_property(library_type sheaf_relaxed TYPE)

configure_package_config_file(cmake/sheaf-config.cmake.in sheaf-config.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(sheaf-config-version.cmake COMPATIBILITY SameMinorVersion)

# It is exported apart, so that the package serves a machine that has no MPI.
if(SHEAF_MPI)
  list(REMOVE_ITEM sheaf_targets sheaf_mpi)
  install(TARGETS sheaf_mpi EXPORT sheaf-mpi-targets)
  install(EXPORT sheaf-mpi-targets NAMESPACE sheaf:: DESTINATION ${package_dir})
endif()
install(TARGETS ${sheaf_targets} ${sheaf_programs} EXPORT sheaf-targets)
install(EXPORT sheaf-targets NAMESPACE sheaf:: DESTINATION ${package_dir})
install(DIRECTORY include/sheaf TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/sheaf-config.cmake
              ${PROJECT_BINARY_DIR}/sheaf-config-version.cmake DESTINATION ${package_dir})
install(FILES LICENSE TYPE DOC)
