#!/usr/bin/env bash
# Installs what is missing, builds, and runs gemmcheck with the given arguments: SHORT, with none.
set -euo pipefail
root=$(dirname "${BASH_SOURCE[0]}")/..

# shellcheck source=scripts/nvidia.sh
source "$root/scripts/nvidia.sh"
"$root/scripts/build.sh" test-short test-medium test-full </dev/null || exit 3
# Options alone are options of `run`.
if (($# == 0)) || [[ $1 == --* && $1 != --help && $1 != --version ]]; then
  set -- run "$@"
fi
program=$(realpath --relative-base=. "$root/build/bin/gemmcheck")
[[ $program == */* ]] || program=./$program
exec "$program" "$@"
