# The back ends' suite, for sheaf::cuda. These properties hold in this folder alone.
list(TRANSFORM backend_tests PREPEND ../)
set_source_files_properties(${backend_tests} PROPERTIES LANGUAGE CUDA)
add_suite(gpu ${backend_tests} interop_test.cu own_kernels_test.cu)

if(NOT SHEAF_TEST_BUILDS)
  return()
endif()

set(nvcc ${CMAKE_CUDA_COMPILER} -std=c++20 -arch=sm_90 -I${PROJECT_SOURCE_DIR}/include)
set(nvcc_flags --extended-lambda --expt-relaxed-constexpr --fmad=false)
set(here ${CMAKE_CURRENT_SOURCE_DIR})

add_test(NAME gpu.code.stride_loops COMMAND ${here}/code/stride_loops.sh ${nvcc})
add_test(NAME gpu.code.kernels COMMAND ${here}/code/kernels.sh ${nvcc} ${nvcc_flags})

function(add_nvcc_misuse_test name text)
  add_test(NAME gpu.misuse.${name} COMMAND ${nvcc} ${ARGN} -ptx ${here}/misuse.cu -o ${name}.ptx)
  set_tests_properties(gpu.misuse.${name} PROPERTIES PASS_REGULAR_EXPRESSION "error.*${text}")
endfunction()
add_nvcc_misuse_test(no_constexpr_flag "nvcc needs" --extended-lambda)
add_nvcc_misuse_test(no_lambda_flag "nvcc needs" --expt-relaxed-constexpr)
add_nvcc_misuse_test(host_join "calling a __host__ function" ${nvcc_flags})
add_nvcc_misuse_test(host_operator "calling a __host__ function" ${nvcc_flags} -Dhost_operator)
add_nvcc_misuse_test(complex "arithmetic of std::complex" ${nvcc_flags} -Dcomplex_product)
