#include "solver.hpp"

outcome solve_on_gpu(int64_t side) { return solve(with_sheaf<sheaf::cuda>{}, {side}); }
