#!/usr/bin/env bash
# Gathers the GPU programs and the libraries that a bare machine lacks. Usage: pack.sh BUILD FOLDER
set -euo pipefail
build=$1
bundle=$2

rm -rf "$bundle"
mkdir -p "$bundle"/{bin,lib}
cp "$build"/{tests/cuda/gpu,bench/gpu_bench,examples/poisson,tests/verify/verify,sheaf} "$bundle/bin"
cp "$build"/{tests/query_on_devices/device_query,bench/query/device/device_query_bench} "$bundle/bin"
strip --strip-debug "$bundle"/bin/*
cp "$(dirname "$0")/run.sh" "$bundle/run"
# The C library must be the machine's own, which its driver was built for.
ldd "$bundle"/bin/* | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread)\./ { print $3 }' | sort -u |
  xargs cp --dereference --target-directory "$bundle/lib"

megabytes=$(du --summarize --block-size=1M "$bundle" | cut -f1)
echo "$bundle has $megabytes MB. Copy it to a machine with a GPU, and start its ./run there."
[ "$megabytes" -lt 50 ]
