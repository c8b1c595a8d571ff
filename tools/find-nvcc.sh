#!/usr/bin/env bash
# Prints the path of nvcc 13. If the PATH has none, installs NVIDIA's wheels under build/, because
# Debian 12's toolkit has no C++20.
set -euo pipefail
cd "$(dirname "$0")/.."

if nvcc --version 2>/dev/null | grep -qE 'release 1[3-9]'; then
  command -v nvcc
  exit
fi

toolkit=$PWD/build/cuda/nvidia/cu13
if [ ! -e "$toolkit/lib64/libnvrtc.so.13" ]; then
  tools/install-packages.sh python3-pip >&2
  python3 -m pip install --quiet --upgrade --target build/cuda \
    nvidia-{cuda-nvcc,cuda-crt,cuda-runtime,cuda-cccl,cuda-nvrtc,nvvm}=='13.0.*' >&2
  ln -sfn lib "$toolkit/lib64"  # Where nvcc looks.
fi
echo "$toolkit/bin/nvcc"
