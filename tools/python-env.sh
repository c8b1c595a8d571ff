#!/usr/bin/env bash
# Makes build/venv, with the tools and the libraries that pyproject.toml names for development.
set -euo pipefail
cd "$(dirname "$0")/.."

[ build/venv/ready -nt pyproject.toml ] && exit
tools/install-packages.sh python3-venv python3-dev
/usr/bin/python3 -m venv build/venv
build/venv/bin/python - <<'END' | build/venv/bin/pip install --quiet --requirement /dev/stdin
import tomllib

with open("pyproject.toml", "rb") as file:
    settings = tomllib.load(file)
project = settings["project"]
print(*settings["build-system"]["requires"], *project["dependencies"], sep="\n")
print(*project["optional-dependencies"]["dev"], sep="\n")
END
touch build/venv/ready
