# The checker, and the `sheaf` program.
find_package(CLI11 2.1 CONFIG QUIET)
find_package(nlohmann_json 3.11 CONFIG QUIET)
find_library(SHEAF_MPFR mpfr)
find_library(SHEAF_SLEEF sleef)
set(can_verify OFF)
if(CLI11_FOUND AND nlohmann_json_FOUND AND SHEAF_MPFR AND SHEAF_SLEEF)
  include(CheckCXXSymbolExists)
  block()
    set(CMAKE_REQUIRED_LIBRARIES ${SHEAF_MPFR})
    check_cxx_symbol_exists(mpfr_sinpi mpfr.h SHEAF_HAS_MPFR_4_2)
  endblock()
  set(can_verify ${SHEAF_HAS_MPFR_4_2})
endif()

if(SHEAF_VERIFY STREQUAL AUTO AND NOT can_verify)
  message(STATUS "Leaving out sheaf::verify, which needs MPFR 4.2, SLEEF, CLI11 and nlohmann-json")
  set(SHEAF_VERIFY OFF)
  return()
elseif(NOT can_verify)
  message(FATAL_ERROR "SHEAF_VERIFY needs MPFR 4.2, SLEEF, CLI11 and nlohmann-json. On Debian: "
                      "libmpfr-dev libsleef-dev libcli11-dev nlohmann-json3-dev")
endif()

include(cmake/jit.cmake)
add_library(sheaf_verify
  src/verify/driver/channel.cpp
  src/verify/driver/local_runner.cpp
  src/verify/driver/remote_runner.cpp
  src/verify/driver/runner_pool.cpp
  src/verify/inputs/sampler.cpp
  src/verify/inputs/specials.cpp
  src/verify/inputs/value_set.cpp
  src/verify/judge/findings.cpp
  src/verify/judge/judge.cpp
  src/verify/judge/trial.cpp
  src/verify/queries/checks.cpp
  src/verify/reference/mpfr.cpp
  src/verify/reference/sweeps.cpp
  src/verify/report/html.cpp
  src/verify/report/json.cpp
  src/verify/report/plot.cpp
  src/verify/report/rows.cpp
  src/verify/report/text.cpp
  src/verify/run/check_batch.cpp
  src/verify/run/evaluation.cpp
  src/verify/run/float_sweep.cpp
  src/verify/run/kernel_text.cpp
  src/verify/run/plan.cpp
  src/verify/run/results.cpp
  src/verify/run/run.cpp
  src/verify/run/stages.cpp
  src/verify/run/target.cpp
  src/verify/run/workers.cpp
  src/verify/table/builtin.cpp
  src/verify/table/common.cpp
  src/verify/table/elementary.cpp
  src/verify/table/exact.cpp
  src/verify/table/integer.cpp
  src/verify/table/lookup.cpp
  src/verify/table/relational.cpp
  src/verify/values/scalar.cpp)
target_link_libraries(sheaf_verify
  PUBLIC sheaf_sheaf
  PRIVATE sheaf_jit Threads::Threads ${fmt_target} ${SHEAF_MPFR} ${SHEAF_SLEEF}
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
if(SHEAF_QUERY)
  target_sources(sheaf_verify PRIVATE
    src/verify/queries/comparison.cpp
    src/verify/queries/probe.cpp
    src/verify/queries/rows.cpp)
  target_link_libraries(sheaf_verify PRIVATE sheaf_query)
else()
  message(STATUS "sheaf verify will skip its check of queries, which needs SHEAF_QUERY")
endif()
target_compile_definitions(sheaf_verify PRIVATE SHEAF_VERIFY_QUERIES=$<BOOL:${SHEAF_QUERY}>)
target_compile_options(sheaf_verify PRIVATE ${own_flags} -fno-math-errno -fno-trapping-math)
set_target_properties(sheaf_verify PROPERTIES ${library_properties})
list(APPEND target_names verify)

add_executable(sheaf_cli src/cli/devices_command.cpp src/cli/main.cpp src/cli/verify_command.cpp)
target_link_libraries(sheaf_cli PRIVATE sheaf_verify sheaf_jit CLI11::CLI11 ${fmt_target})
set_target_properties(sheaf_cli PROPERTIES OUTPUT_NAME sheaf EXPORT_NAME cli)
set(sheaf_programs sheaf_cli)
add_executable(sheaf::cli ALIAS sheaf_cli)

# These run once, and optimising their headers would take longer than all the rest.
set_source_files_properties(src/cli/main.cpp src/verify/report/json.cpp PROPERTIES
  COMPILE_OPTIONS -O0
  COMPILE_DEFINITIONS SHEAF_VERSION="${PROJECT_VERSION}")
