# Grouped aggregates. A parent project compiles them only if it links them.
include(cmake/jit.cmake)

# The text that generated kernels start from.
foreach(file IN ITEMS
    arith/limbs.h arith/scalars.h query/gpu/kernels/launch.h query/gpu/kernels/operators.cl
    query/gpu/kernels/tables.cl query/gpu/kernels/scan.cl query/gpu/kernels/merge.cl
    query/gpu/kernels/fetch.cl)
  cmake_path(GET file STEM stem)
  file(READ src/${file} ${stem}_text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/${file})
endforeach()
configure_file(src/query/gpu/kernel_texts.hpp.in generated/kernel_texts.hpp @ONLY)

add_library(sheaf_query
  src/columns/column_chunk.cpp
  src/columns/column_view.cpp
  src/columns/data_type.cpp
  src/columns/export.cpp
  src/columns/foreign.cpp
  src/columns/load.cpp
  src/columns/load_texts.cpp
  src/columns/pages.cpp
  src/columns/reject.cpp
  src/columns/source.cpp
  src/columns/table.cpp
  src/columns/vec.cpp
  src/columns/vector_block.cpp
  src/query/array_sums.cpp
  src/query/cpu/dictionary_groups.cpp
  src/query/cpu/evaluator.cpp
  src/query/cpu/filter.cpp
  src/query/cpu/frequent_keys.cpp
  src/query/cpu/member_set.cpp
  src/query/cpu/range_filter.cpp
  src/query/cpu/router.cpp
  src/query/cpu/scan.cpp
  src/query/cpu/whole_ops.cpp
  src/query/expr.cpp
  src/query/gpu/chunks.cpp
  src/query/gpu/device_plan.cpp
  src/query/gpu/device_table.cpp
  src/query/gpu/merge.cpp
  src/query/gpu/scan.cpp
  src/query/gpu/scan_text.cpp
  src/query/gpu/spills.cpp
  src/query/gpu/stager.cpp
  src/query/gpu/step_text.cpp
  src/query/gpu/survey.cpp
  src/query/gpu/table_layout.cpp
  src/query/gpu/table_reader.cpp
  src/query/gpu/text_numbers.cpp
  src/query/gpu/workspace.cpp
  src/query/keys/group_index.cpp
  src/query/keys/hash_slots.cpp
  src/query/keys/key_layout.cpp
  src/query/keys/key_order.cpp
  src/query/keys/key_words.cpp
  src/query/keys/long_texts.cpp
  src/query/memory.cpp
  src/query/plan/builder.cpp
  src/query/plan/lowering.cpp
  src/query/plan/plan.cpp
  src/query/plan/program.cpp
  src/query/query.cpp
  src/query/state/cells.cpp
  src/query/state/exact_sums.cpp
  src/query/state/extremes.cpp
  src/query/state/finish.cpp
  src/query/state/group_table.cpp
  src/query/state/lanes.cpp
  src/query/state/partitions.cpp
  src/query/state/planes.cpp
  src/query/state/result.cpp
  src/query/state/rounding.cpp
  src/query/state/split.cpp
  src/query/state/sum_values.cpp
  src/query/state/transport.cpp
  src/query/table_bytes.cpp
  src/query/wire.cpp)
target_link_libraries(sheaf_query PUBLIC sheaf_relaxed PRIVATE sheaf_jit Boost::headers ${fmt_target})
target_include_directories(sheaf_query SYSTEM PRIVATE ${SHEAF_XXHASH_DIR})
target_include_directories(sheaf_query PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(sheaf_query PRIVATE SHEAF_VERSION="${PROJECT_VERSION}")
target_compile_options(sheaf_query PRIVATE ${own_flags} -fno-math-errno -fno-trapping-math)
set_target_properties(sheaf_query PROPERTIES ${library_properties})
if(NOT PROJECT_IS_TOP_LEVEL AND NOT SHEAF_INSTALL)
  set_target_properties(sheaf_query sheaf_jit PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
