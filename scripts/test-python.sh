#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests of Python functions and of the Python package.
# Arguments go to pytest: `scripts/test-python.sh -k race`.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/packages.sh
source scripts/nvidia.sh

scripts/build.sh
source scripts/python.sh
PYTHONDONTWRITEBYTECODE=1 GEMMCHECK_PROGRAM=$PWD/build/bin/gemmcheck pytest "$@"
