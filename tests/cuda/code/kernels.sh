#!/usr/bin/env bash
# Passes if the common kernels use no stack, and sums over arrays start 8 wide loads in a row with
# registers for 4 blocks per multiprocessor. Usage: kernels.sh NVCC FLAGS...
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
sum='tile_reduce_kernelINS_3sumI.EENS0_12array_source'

"$@" -cubin -Xptxas -v --keep --keep-dir "$work" -o "$work/out" "$(dirname "$0")/kernels.cu" 2>&1 |
  awk -v sum="$sum" '
    /Compiling entry/ { kernel = $7; kernels++ }
    /stack frame/ && $1 + $5 + $9 > 0 { print kernel ":" $0; bad = 1 }
    /Used/ && kernel ~ sum && $5 > 64 { print kernel ":" $0; bad = 1 }
    END { print kernels, "kernels"; exit bad || kernels < 12 }'

awk -v sum="$sum" '
  /\.entry/ { wanted = $0 ~ sum; wide = 0 }
  /^\$L|bra/ { wide = 0 }
  wanted && /ld\.global\.v(4\..32|2\..64)/ && ++wide == 8 { sums++; wanted = 0 }
  END { print sums, "sums with 8 wide loads"; exit sums != 3 }' "$work"/kernels.ptx
