#!/usr/bin/env bash
# Passes if the compiler reports exactly one error, which holds TEXT.
# Usage: expect_error.sh TEXT COMPILER ARGUMENTS...
set -u
text=$1
shift
output=$(LC_ALL=C "$@" -fsyntax-only 2>&1)
errors=$(grep -E ': (fatal )?error: ' <<<"$output")
if [ "$(grep -c . <<<"$errors")" -ne 1 ] || ! grep -qF -- "$text" <<<"$errors"; then
  printf '%s\nExpected one error with: %s\n' "$output" "$text"
  exit 1
fi
