find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS core.cpp)
target_link_libraries(_core PRIVATE sheaf::query sheaf::sheaf)
target_link_options(_core PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL)
set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS _core DESTINATION sheaf)

# oneTBB has no static build, so the wheel brings it along.
get_target_property(tbb_library TBB::tbb LOCATION)
file(REAL_PATH ${tbb_library} tbb_library)
install(FILES ${tbb_library} DESTINATION sheaf RENAME libtbb.so.12)

# `make bench-query` builds this beside the wheel's own objects.
add_library(query_from_cpp MODULE EXCLUDE_FROM_ALL ../bench/query/from_cpp.cpp)
target_link_libraries(query_from_cpp PRIVATE sheaf::query sheaf::sheaf)
