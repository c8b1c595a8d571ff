#!/usr/bin/env bash
# Builds and runs a user's project outside the checkout. Usage: run.sh install|fetch [mpi]
set -euo pipefail
source_dir=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

mkdir sheaf
cp -r "$source_dir"/{CMakeLists.txt,LICENSE,cmake,include,src} sheaf
cp -r "$source_dir/tests/package" consumer

if [ "$1" = install ]; then
  cmake -S sheaf -B sheaf/build -DBUILD_TESTING=OFF -DSHEAF_QUERY=OFF -DSHEAF_VERIFY=OFF
  cmake --build sheaf/build --parallel 2
  cmake --install sheaf/build --prefix "$work/first"
  # The package must need neither its sources nor the place that it was installed to.
  rm -rf sheaf
  mv first moved
  how=-DCMAKE_PREFIX_PATH=$work/moved
else
  git -C sheaf init -q -b main
  git -C sheaf add .
  git -C sheaf -c user.name=test -c user.email=test@localhost commit -qm "Add Sheaf"
  how=-DSHEAF_URL=file://$work/sheaf
fi

cmake -S consumer -B build "$how" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON
cmake --build build --parallel 2
for program in strict relaxed ranges; do "build/$program"; done

# nvcc reports a call to host code only outside system headers.
if grep -q isystem build/compile_commands.json; then exit 1; fi

# Only sheaf::sheaf passes the flag on.
flagged=$(grep -e '"command".*-ffp-contract=off' build/compile_commands.json | grep -v "CMakeFiles/sheaf_")
[ "$(grep -c . <<<"$flagged")" -eq 1 ] && grep -q strict.dir <<<"$flagged" || exit 1

# So far the user had no MPI.
if [ "${2:-}" = mpi ]; then
  cmake -S consumer -B build -DCMAKE_DISABLE_FIND_PACKAGE_MPI=OFF
  cmake --build build --target ranks
  "$source_dir/tools/mpirun.sh" 2 build/ranks
fi
