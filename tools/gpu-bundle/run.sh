#!/usr/bin/env bash
# Runs Sheaf's GPU tests, compute-sanitizer, the benchmarks and `sheaf verify`, and ends with a
# table. The steps' time limits add up to less than 10 minutes. Usage: run [folder for the logs]
set -uo pipefail
here=$(cd "$(dirname "$0")" && pwd)
logs=${1:-$here/logs}
mkdir -p "$logs"
export PATH=$PATH:/usr/local/cuda/bin
libraries=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}:/usr/local/cuda/lib64
: >"$logs/table"

# Usage: step NAME SECONDS COMMAND...
step() {
  local name=$1 limit=$2 log=$logs/$1.log start=$SECONDS verdict=passed
  shift 2
  echo "Running $name"
  timeout --kill-after=2 "$limit" env LD_LIBRARY_PATH="$libraries" "$@" >"$log" 2>&1
  case $? in
    0) ;;
    124 | 137) verdict="FAILED: out of time" ;;
    127) verdict="SKIPPED: no $1" ;;
    *) verdict=FAILED ;;
  esac
  if grep -qE 'There is no GPU|Without a GPU|no NVIDIA driver|finds no device' "$log"; then
    verdict="SKIPPED: no GPU"
  fi
  [[ $verdict == FAILED* ]] && tail -n 30 "$log"
  printf '%-10s %4d s  %s\n' "$name" $((SECONDS - start)) "$verdict" >>"$logs/table"
}

# Usage: sanitize TOOL SECONDS TESTS
sanitize() {
  step "$1" "$2" compute-sanitizer --tool "$1" --error-exitcode 1 --report-api-errors no \
    "$here/bin/gpu" --gtest_filter="$3-*ManyPasses*:*Stalling*:*ThousandsOfTiles*:*DontFit*"
}

# The checks run side by side, and each benchmark alone.
step tests 150 "$here/bin/gpu" &
step kernels 150 "$here/bin/verify" --gtest_filter='*/cuda:*OnCuda:Nvrtc.*' &
step verify 150 "$here/bin/sheaf" verify --device cuda --json "$logs/verify.json" \
  --html "$logs/verify.html" &
step queries 150 "$here/bin/device_query" --gtest_filter='*/cuda' &
sanitize memcheck 150 '*OnCuda*:OwnKernels*' &
sanitize racecheck 150 'Groups*:Teams*:Warps*:GroupReduce*:Order*.OfFloats:ScanOrder*.OfFloats' &
sanitize synccheck 150 '*OnCuda*' &
wait
step group-by 60 "$here/bin/device_query_bench" cuda 100000000
step solver 25 "$here/bin/poisson"
step benchmarks 65 "$here/bin/gpu_bench"

echo
grep -h '^|' "$logs/benchmarks.log" "$logs/group-by.log"
echo
cat "$logs/table"
echo "The logs are in $logs."
! grep -qv 'passed$' "$logs/table"
