// The fastest that all cores can read, which bounds every reduction that is out of cache.
#include <omp.h>

#include "cells.hpp"

namespace bench {
namespace {

template <int Streams>
[[gnu::always_inline]] inline index read_streams(const index* words, index count) {
  const index each = count / Streams;
  index seen = 0;
#pragma omp simd reduction(^ : seen)
  for (index i = 0; i < each; ++i) {
#pragma GCC unroll 16
    for (int s = 0; s < Streams; ++s) seen ^= words[(s * each) + i];
  }
  return seen;
}

// The limit is the machine's, so it gets the widest loads whatever the flags.
#if defined(__x86_64__)
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
index read(const index* words, index count, int streams) {
  if (streams == 1) return read_streams<1>(words, count);
  return streams == 4 ? read_streams<4>(words, count) : read_streams<8>(words, count);
}

}  // namespace

void add_bandwidth() {
  operation& op = add_operation("read bandwidth", family::limit, sizeof(index));
  for (const int streams : {1, 4, 8}) {
    op.with(library::openmp, [streams, words = data<index>()](index n) {
      index seen = 0;
#pragma omp parallel reduction(^ : seen)
      {
        const index each = n / omp_get_num_threads();
        seen ^= read(words + (each * omp_get_thread_num()), each, streams);
      }
      return seen;
    });
  }
}

}  // namespace bench
