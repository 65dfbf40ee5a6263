#!/usr/bin/env bash
# Installs what is missing, builds, and runs the project's tests, SHORT among them.
# Arguments go to ctest: `scripts/test.sh -L medium`. Without any, the tests labelled slow are left out.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/packages.sh
source scripts/nvidia.sh

install_packages "${test_packages[@]}"
scripts/build.sh all
(($# > 0)) || set -- --label-exclude slow
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
