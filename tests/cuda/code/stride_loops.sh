#!/usr/bin/env bash
# Passes if no loop over a stride range has more PTX instructions per item than its handwritten
# twin, and none divides or uses the stack. Usage: stride_loops.sh NVCC FLAGS...
set -euo pipefail
ptx=$(mktemp)
trap 'rm -f "$ptx"' EXIT
"$@" -ptx "$(dirname "$0")/stride_loops.cu" -o "$ptx"

awk '
  /\.entry/ { kernel = $3; sub(/\(/, "", kernel) }
  /^\$L/ { label = $1; sub(/:/, "", label); start[label] = count }
  # A copy between virtual registers is no instruction of the machine.
  /^\t[a-z@]/ && $1 !~ /^mov/ { count++ }
  /\t(div|rem|call)|\.local/ && kernel ~ /range/ { print kernel ": " $0; bad = 1 }
  # The first jump back ends a loop of one item per pass.
  / bra / { target = $NF; sub(/;/, "", target)
            if (target in start && !(kernel in loop)) loop[kernel] = count - start[target] }
  END {
    for (kernel in loop) {
      if (kernel !~ /range/) continue
      twin = kernel; sub(/range/, "hand", twin)
      print kernel, loop[kernel], "by hand", loop[twin]
      if (loop[kernel] > loop[twin]) bad = 1
      pairs++
    }
    exit bad || pairs != 5
  }' "$ptx"
