// One kernel text for OpenCL C and CUDA: the C that they share, and these names.
//
//   SHEAF_ENTRY, SHEAF_FN           before a kernel's `void`, and before a function's type
//   SHEAF_OP                        before the type of a function that is always inlined
//   SHEAF_GLOBAL, SHEAF_LOCAL       before the type that a pointer points to
//   SHEAF_LOCAL_PARAMETER(name)     after a kernel's last parameter, with no comma
//   SHEAF_LOCAL_BEGIN(name)         first in that kernel. `name` is then a SHEAF_LOCAL sheaf_u64*
//   SHEAF_OVERLOAD                  before each of several functions with one name
//   sheaf_i8 to sheaf_u64           integers
//   sheaf_global_id(), sheaf_local_id(), sheaf_group_id(), sheaf_group_size(), sheaf_groups()
//   sheaf_barrier()                 orders local and global memory in a group
//   sheaf_float_bits(x), sheaf_bits_float(b), sheaf_double_bits(x), sheaf_bits_double(b)
//   sheaf_atomic_OP32, _OP64        add, min, max and cas, on unsigned cells; return the old value
//   sheaf_atomic_or32, sheaf_atomic_load64, and sheaf_atomic_raise64: a max that returns nothing
//   sheaf_multiply_high(a, b)       the upper word of the product of two sheaf_i64
//
// Neither compiler fuses a product with a sum. SHEAF_OPENCL or SHEAF_CUDA is defined.
#pragma once

#include <string_view>

#include "device.hpp"

namespace sheaf::detail::jit {

/// The text that goes before each source.
std::string_view dialect(language target);

}  // namespace sheaf::detail::jit
