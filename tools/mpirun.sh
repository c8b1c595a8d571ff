#!/usr/bin/env bash
# Starts ranks on this machine alone, also as root, with no ssh, and on fewer cores than ranks.
# Usage: mpirun.sh RANKS [OPTIONS OF OPEN MPI] PROGRAM ARGUMENTS...
set -euo pipefail
ranks=$1
shift

# Containers often forbid the copies between processes that the shared-memory transport prefers.
exec mpirun --allow-run-as-root --oversubscribe --bind-to none -n "$ranks" \
  --mca plm isolated --mca pml ob1 --mca btl self,vader \
  --mca btl_vader_single_copy_mechanism none --mca oob_tcp_if_include lo "$@"
