#!/usr/bin/env bash
# Prints the median of five compiles of a file with one reduction. Usage: compile_time.sh BUILD_DIR
set -euo pipefail
cd "$1"

echo "Compiling one reduction:"
for library in sheaf kokkos; do
  if ! command=$(ninja -t commands "compile_$library" 2>/dev/null | grep "with_$library.cpp"); then
    echo "  $library: not found"
    continue
  fi
  TIMEFORMAT=%R
  seconds=$(for _ in 1 2 3 4 5; do { time CCACHE_DISABLE=1 bash -c "$command"; } 2>&1; done |
    sort -n | sed -n 3p)
  echo "  $library: $seconds s"
done
