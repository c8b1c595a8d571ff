// One rank's share of a sum, in OpenMP. It is built twice.
#pragma once

#include <cstdint>

using peer_loop = double (*)(const double* x, const double* y, std::int64_t count);

struct peer_loops {
  peer_loop sum;
  peer_loop dot;
};

/// With the benchmark's own flags, and with -O3 -march=native -ffast-math -funroll-loops.
extern const peer_loops portable_peer;
extern const peer_loops native_peer;
