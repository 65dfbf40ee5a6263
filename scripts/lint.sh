#!/usr/bin/env bash
# clang-format, shellcheck, ruff, mypy and clang-tidy over the whole tree.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/packages.sh

install_packages "${build_packages[@]}" git clang-format-22 clang-tidy-22 shellcheck
# The files of past releases must not change.
releases=':!test/release/0.*'
git ls-files -z '*.c' '*.cl' '*.cpp' '*.h' '*.hpp' "$releases" | xargs -0 clang-format-22 --dry-run -Werror
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck --external-sources
source scripts/python.sh
mapfile -t python_files < <(git ls-files '*.py' "$releases")
ruff format --check "${python_files[@]}"
ruff check "${python_files[@]}"
mypy "${python_files[@]}"

# Most of clang-tidy's time goes to system headers, so it takes each target's files together. Its
# analyser follows an included source file only if the includer has "UnifiedSource" in its path.
build_directory=build/UnifiedSource
rm -rf "$build_directory"
cmake --preset release -B "$build_directory" -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON --log-level=ERROR >/dev/null 2>&1
cmake --build "$build_directory" --target codegen >/dev/null # generates the embedded texts
mapfile -t units < <(find "$build_directory" -name 'unity_*.c' -o -name 'unity_*.cxx')
mapfile -t others < <(git ls-files '*.c' '*.cpp' |
  grep -vxFf <(sed -n "s|^#include \"$PWD/\(.*\)\"|\1|p" "${units[@]}"))

run_clang_tidy() { # OPTION..., with the files on standard input
  xargs -0 -r -n 1 -P "$(nproc)" clang-tidy-22 --quiet "$@" \
    --extra-arg=--gcc-install-dir="$(dirname "$(c++ -print-libgcc-file-name)")" 2> >(grep -v 'warnings\? generated' >&2)
}
printf '%s\0' "${units[@]}" "${others[@]}" | run_clang_tidy -p "$build_directory"

# These checks look only at the file that is being compiled, and never at one that it includes. So
# each file that has a using-declaration, a namespace alias or a conditional is also taken alone.
own_file_checks=misc-unused-using-decls,misc-unused-alias-decls,readability-redundant-preprocessor
cmake --preset develop -B "$build_directory/per-file" -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON --log-level=ERROR >/dev/null 2>&1
git grep -lzE '^ *(using [A-Za-z_:]*::[A-Za-z_]*;|namespace \w+ =|#if)' '*.c' '*.cpp' |
  run_clang_tidy -p "$build_directory/per-file" --checks="-*,$own_file_checks"
