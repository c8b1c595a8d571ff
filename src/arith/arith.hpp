// The host's door to the operators that it shares with generated kernels. Those are in the C that
// C++, CUDA and OpenCL have in common, with the names of device/jit/dialect.hpp.
#pragma once

#include <bit>
#include <cstdint>

#define SHEAF_OP [[gnu::always_inline]] inline

namespace sheaf::detail {

using sheaf_i64 = std::int64_t;
using sheaf_u64 = std::uint64_t;
using sheaf_u32 = std::uint32_t;

SHEAF_OP sheaf_u64 sheaf_double_bits(double x) { return std::bit_cast<sheaf_u64>(x); }
SHEAF_OP double sheaf_bits_double(sheaf_u64 bits) { return std::bit_cast<double>(bits); }

#include "limbs.h"
#include "scalars.h"

}  // namespace sheaf::detail
