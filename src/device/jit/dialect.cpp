#include "dialect.hpp"

namespace sheaf::detail::jit {
namespace {

constexpr std::string_view for_opencl = R"(#define SHEAF_OPENCL 1
#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
#ifdef cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif
#define SHEAF_ENTRY __kernel
#define SHEAF_FN
#define SHEAF_OP static inline __attribute__((always_inline))
#define SHEAF_GLOBAL __global
#define SHEAF_LOCAL __local
#define SHEAF_LOCAL_PARAMETER(name) , __local ulong* name
#define SHEAF_LOCAL_BEGIN(name)
#define SHEAF_OVERLOAD __attribute__((overloadable))
#define sheaf_i8 char
#define sheaf_u8 uchar
#define sheaf_i16 short
#define sheaf_u16 ushort
#define sheaf_i32 int
#define sheaf_u32 uint
#define sheaf_i64 long
#define sheaf_u64 ulong
#define sheaf_global_id() get_global_id(0)
#define sheaf_local_id() get_local_id(0)
#define sheaf_group_id() get_group_id(0)
#define sheaf_group_size() get_local_size(0)
#define sheaf_groups() get_num_groups(0)
#define sheaf_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define sheaf_float_bits as_uint
#define sheaf_bits_float as_float
#define sheaf_double_bits as_ulong
#define sheaf_bits_double as_double
#define sheaf_atomic_add32 atomic_add
#define sheaf_atomic_min32 atomic_min
#define sheaf_atomic_max32 atomic_max
#define sheaf_atomic_cas32 atomic_cmpxchg
#define sheaf_atomic_add64 atom_add
#define sheaf_atomic_min64 atom_min
#define sheaf_atomic_max64 atom_max
#define sheaf_atomic_cas64 atom_cmpxchg
#define sheaf_atomic_or32 atomic_or
#define sheaf_atomic_load64(p) atom_add(p, 0UL)
#define sheaf_atomic_raise64 atom_max
#define sheaf_multiply_high mul_hi
)";

constexpr std::string_view for_cuda = R"(#define SHEAF_CUDA 1
#define SHEAF_ENTRY extern "C" __global__
#define SHEAF_FN __device__
#define SHEAF_OP __device__ __forceinline__
#define SHEAF_GLOBAL
#define SHEAF_LOCAL
#define SHEAF_LOCAL_PARAMETER(name)
#define SHEAF_LOCAL_BEGIN(name) extern __shared__ sheaf_u64 name[]
#define SHEAF_OVERLOAD
typedef signed char sheaf_i8;
typedef unsigned char sheaf_u8;
typedef short sheaf_i16;
typedef unsigned short sheaf_u16;
typedef int sheaf_i32;
typedef unsigned sheaf_u32;
typedef long long sheaf_i64;
typedef unsigned long long sheaf_u64;
#define sheaf_global_id() (blockIdx.x * (size_t)blockDim.x + threadIdx.x)
#define sheaf_local_id() ((size_t)threadIdx.x)
#define sheaf_group_id() ((size_t)blockIdx.x)
#define sheaf_group_size() ((size_t)blockDim.x)
#define sheaf_groups() ((size_t)gridDim.x)
#define sheaf_barrier() __syncthreads()
#define sheaf_float_bits __float_as_uint
#define sheaf_bits_float __uint_as_float
#define sheaf_double_bits(x) ((sheaf_u64)__double_as_longlong(x))
#define sheaf_bits_double(b) __longlong_as_double((sheaf_i64)(b))
#define sheaf_atomic_add32 atomicAdd
#define sheaf_atomic_min32 atomicMin
#define sheaf_atomic_max32 atomicMax
#define sheaf_atomic_cas32 atomicCAS
#define sheaf_atomic_add64 atomicAdd
#define sheaf_atomic_min64 atomicMin
#define sheaf_atomic_max64 atomicMax
#define sheaf_atomic_cas64 atomicCAS
#define sheaf_atomic_or32 atomicOr
#define sheaf_atomic_load64(p) (*(const volatile sheaf_u64*)(p))
SHEAF_OP void sheaf_atomic_raise64(sheaf_u64* cell, sheaf_u64 value) {
  if (sheaf_atomic_load64(cell) < value) atomicMax(cell, value);
}
#define sheaf_multiply_high __mul64hi
)";

}  // namespace

std::string_view dialect(language target) {
  return target == language::opencl ? for_opencl : for_cuda;
}

}  // namespace sheaf::detail::jit
