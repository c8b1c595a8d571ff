// Parallel loops, reductions and scans that give the same bits on any thread count and device.
#pragma once

#include <sheaf/simt/cuda/nvcc.hpp>

#include <sheaf/cpu/backend.hpp>
#include <sheaf/device/buffer.hpp>
#include <sheaf/device/discovery.hpp>
#include <sheaf/range.hpp>
#include <sheaf/reduce/algorithms.hpp>
#include <sheaf/reduce/reducers/arithmetic.hpp>
#include <sheaf/reduce/reducers/array.hpp>
#include <sheaf/reduce/reducers/custom.hpp>
#include <sheaf/reduce/reducers/exact_sum.hpp>
#include <sheaf/reduce/reducers/extrema.hpp>
#include <sheaf/reduce/reducers/fuse.hpp>
#include <sheaf/reduce/reducers/logic.hpp>
#include <sheaf/reduce/reducers/moments.hpp>
#include <sheaf/reduce/scans.hpp>
#include <sheaf/scatter/scatter_reduce.hpp>
#include <sheaf/simt/cpu/backend.hpp>
#include <sheaf/simt/cuda/cuda.hpp>
#include <sheaf/simt/sim/sim.hpp>
