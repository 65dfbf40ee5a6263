#!/usr/bin/env bash
# Installs and packages the Release build in build/, under a temporary directory, and uses the results
# as someone without this checkout would. Arguments select checks by name; those from find_package on
# use the result of tarball.
set -euo pipefail
cd -P "$(dirname "${BASH_SOURCE[0]}")/../.."
source scripts/packages.sh
source test/package/inspect.sh

install_packages binutils dpkg-dev file git pkgconf python3 python3-venv strace
root=$PWD
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset LD_LIBRARY_PATH CFLAGS CMAKE_BUILD_TYPE CMAKE_EXPORT_COMPILE_COMMANDS

# Every binary below runs against Debian's own libstdc++ and libgcc_s, even where the loader would
# prefer GCC 16's.
mkdir debian-runtime
mapfile -t runtime < <(dpkg-query --listfiles libstdc++6 libgcc-s1 | grep -E '/lib(stdc\+\+|gcc_s)\.so\.[0-9]$')
ln -s "${runtime[@]}" debian-runtime
debian_runtime=(env LD_LIBRARY_PATH="$scratch/debian-runtime")

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# expect_equal WHAT EXPECTED ACTUAL
expect_equal() {
  diff -u --label expected --label actual <(echo "$2") <(echo "$3") >&2 || fail "$1"
}

# Leaves a command's output in the file `log`, and shows it only if the command fails.
run_silently() {
  "$@" &>log || { cat log >&2 && fail "$*"; }
}

# Also fails if the command, or a process that it starts, looks up a file in the source
# or build tree. Unlike hiding those trees, that takes no privileges.
run_without_checkout() {
  run_silently strace --follow-forks --seccomp-bpf --trace=%file --output=trace "$@"
  if grep -F -m 5 -e "\"$root/" -e "\"$root\"" trace >&2; then
    fail "$1 reaches into the checkout"
  fi
}

# As run_without_checkout, for a program of ours.
run_installed() {
  run_without_checkout "${debian_runtime[@]}" "$@"
}

# No binary under DIRECTORY needs a newer runtime than Debian's, exports its own, passes a search path
# on to drivers, or searches the current directory: check_linkage DIRECTORY...
check_linkage() {
  local binary
  while read -r binary; do
    expect_equal "the missing symbol versions of $binary" "" \
      "$("${debian_runtime[@]}" ldd "$binary" 2>&1 | grep 'version.*not found')"
    expect_equal "the C++ runtime symbols that $binary exports" "" \
      "$(list_exported_symbols "$binary" | grep -E '^(_Z(N?K?St|T[VIS]N?St|n[wa]|d[la])|__cxa_|__gxx_|_Unwind_)')"
    expect_equal "the RPATH of $binary" "" "$(list_dynamic_entries RPATH "$binary")"
    expect_equal "the relative RUNPATH entries of $binary" "" \
      "$(list_dynamic_entries RUNPATH "$binary" | tr : '\n' | grep -nvE '^(/|[$]ORIGIN(/|$))')"
  done < <(list_binaries "$@")
}

# What holds for every way to install: check_tree PREFIX
check_tree() {
  local prefix=$1 docs=$1/share/doc/gemmcheck library program
  run_silently diff -r -x CMakeLists.txt -x README.md -x CHANGELOG.md -x third-party -x __pycache__ "$root/docs" "$docs"
  expect_equal "the broken links" "" "$(find_broken_links "$docs")"

  for library in clgemm clgemm-compat; do
    expect_equal "the soname of $library" "lib$library.so.0" \
      "$(list_dynamic_entries SONAME "$prefix/lib/lib$library.so")"
  done
  local api drop_ins=(
    CLBlast{S,D,C,Z,H}{gemm{,Batched,StridedBatched,WithTempBuffer},GemmTempBufferSize}
    CLBlastClearCache clblas{{S,D,C,Z}gemm,Setup,Teardown}
  )
  # The C++ interface must have the very names that CLBlast's has.
  mapfile -t -O "${#drop_ins[@]}" drop_ins < <(list_exported_symbols "$(cc -print-file-name=libclblast.so)" |
    grep -E '^_ZN7clblast[0-9]+(Gemm(|Batched|StridedBatched|TempBufferSize)I|ClearCache)')
  api=$(list_declared_functions "$prefix/include/clgemm.h")
  expect_equal "the symbols of clgemm" "$api" "$(list_exported_symbols "$prefix/lib/libclgemm.so")"
  expect_equal "the symbols of clgemm-compat" \
    "$(printf '%s\n' "$api" "${drop_ins[@]}" | sort)" \
    "$(list_exported_symbols "$prefix/lib/libclgemm-compat.so")"

  [[ -s $prefix/share/man/man1/gemmcheck.1 && -s $prefix/share/bash-completion/completions/gemmcheck ]] ||
    fail "the man page or the completion is missing"

  for program in gemmcheck test-{short,medium,full}; do
    run_installed "$prefix/bin/$program" --help
  done
  check_linkage "$prefix"/{bin,lib}
  run_installed "$prefix/bin/gemmcheck" run --tier short
  grep -Eq '^strict pass: [0-9]+ cases; passed on strict' log || { cat log >&2 && fail "no strict pass"; }
  run_installed "$prefix/bin/test-short"
}

check_build_tree() {
  check_linkage "$root"/build/bin/{gemmcheck,test-{short,medium,full}} "$root"/build/lib/libcl*.so*
}

check_install() {
  run_silently cmake --install "$root/build" --prefix "$scratch/installed"
  check_tree installed
}

check_deb() {
  run_silently cpack --config "$root/build/CPackConfig.cmake" -G DEB
  dpkg-deb --extract gemmcheck_*.deb deb
  check_tree deb/usr
  expect_equal "the .deb's private files, which must not include system libraries" \
    clstrict-instrument "$(ls deb/usr/lib/gemmcheck)"
  expect_equal "the .deb's triggers" "activate-noawait ldconfig" "$(dpkg-deb --info gemmcheck_*.deb triggers)"
  expect_equal "the .deb's Depends" "$(list_external_libraries deb/usr | find_owning_packages)" \
    "$(list_declared_packages gemmcheck_*.deb)"
}

check_tarball() {
  run_silently cpack --config "$root/build/CPackConfig.cmake" -G TGZ
  mkdir moved
  tar -xf gemmcheck-*.tar.gz -C moved --strip-components=1
  check_tree moved
  # Only clstrict-instrument links LLVM, which comes with clang.
  expect_equal "what the tarball needs" \
    "$(printf '%s\n' libLLVM.so.22.1 libc.so.6 libgcc_s.so.1 libm.so.6 libstdc++.so.6 | sort)" \
    "$(list_external_libraries moved)"
  local library source
  for library in moved/lib/gemmcheck/*.so*; do
    source=$(basename "$library" | find_owning_packages | find_source_packages)
    find moved/share/doc/gemmcheck/third-party -type f ! -name Apache-2.0 -printf '%f\n' |
      find_source_packages | grep -qxF "$source" || fail "the tarball has no notice for $library"
  done
  cp moved/share/doc/gemmcheck/examples/* consumer
}

# Builds consumer/ in a directory called WAY: build_consumer WAY TARGET [CMake argument...]
build_consumer() {
  run_without_checkout cmake -S consumer -B "$1" -G Ninja -DWAY="$1" "${@:3}"
  run_without_checkout cmake --build "$1" --parallel "$(nproc)" --target "$2"
}

# check_multiply WAY [CMake argument...]
check_multiply() {
  build_consumer "$1" multiply "${@:2}"
  run_installed "$1/multiply"
  expect_equal "the product via $1" "58 64 / 139 154" "$(<log)"
}

check_find_package() {
  check_multiply find_package -DCMAKE_PREFIX_PATH="$scratch/moved"
}

check_pkg_config() {
  PKG_CONFIG_PATH=$scratch/moved/lib/pkgconfig check_multiply pkg-config
}

# Creates snapshot.git, a repository of the files as they are now, committed or not.
create_snapshot() {
  local git=(git --git-dir="$scratch/snapshot.git" -c user.name=check -c user.email=)
  run_silently "${git[@]}" init --bare --initial-branch=main
  run_silently "${git[@]}" -C "$root" --work-tree=. add --all
  run_silently "${git[@]}" -C "$root" --work-tree=. commit --no-gpg-sign --message=Snapshot
}

# The clone is deleted before the installed programs run. Its objects also serve for the wheel.
check_git_url() {
  run_silently git clone "file://$scratch/snapshot.git" clone
  run_silently cmake -S clone --preset release -DGEMMCHECK_BUILD_TESTS=OFF
  run_silently cmake --build clone/build --parallel "$(nproc)"
  run_silently cmake --install clone/build --prefix "$scratch/from-git"
  run_silently python3 -m venv venv
  run_silently venv/bin/pip wheel --no-deps --config-settings=build-dir=build ./clone
  rm -rf clone
  check_tree from-git
  check_wheel
}

check_wheel() {
  run_silently venv/bin/pip install gemmcheck-*-py3-none-linux_*.whl pyopencl
  check_linkage venv/lib/python*/site-packages/gemmcheck/native/{bin,lib}
  cp "$root/docs/examples/kernels.py" .
  PATH=$scratch/venv/bin:$PATH run_installed gemmcheck run --impl python:kernels.py:matmul --m 9 --n 9 --k 9
  grep -q '^strict pass: 1 of 1 passing case; passed' log || { cat log >&2 && fail "no strict pass"; }
  run_installed venv/bin/python -c 'import gemmcheck, kernels; gemmcheck.check(kernels.matmul, m=9, n=9, k=9)'
}

check_fetch_content() {
  check_multiply FetchContent -DURL="file://$scratch/snapshot.git"
  check_linkage FetchContent/_deps/clgemm-build/lib

  grep -qx 'CMAKE_BUILD_TYPE:STRING=' FetchContent/CMakeCache.txt ||
    fail "clgemm sets its parent's build type"
  run_silently ninja -C FetchContent -t commands -s CMakeFiles/multiply.dir/multiply.c.o
  if grep -E ' -(D|O|W|f|std)' log >&2; then
    fail "clgemm adds to its parent's flags"
  fi
  expect_equal "the files that clgemm adds to its parent's build" "" \
    "$(find FetchContent -maxdepth 1 -name 'CPack*' -o -name compile_commands.json)"
}

check_add_test() {
  build_consumer gemmcheck_add_test all -DCMAKE_PREFIX_PATH="$scratch/moved"
  local ctest=(ctest --test-dir gemmcheck_add_test --output-on-failure --no-tests=error)
  run_without_checkout "${ctest[@]}" -L short -E faulty
  run_without_checkout "${ctest[@]}" -L medium
  if "${ctest[@]}" -R faulty &>log; then
    fail "the faulty kernel passes"
  fi
  grep -Eq '^[0-9]+ passed, [1-9][0-9]* failed' log ||
    { cat log >&2 && fail "the faulty kernel's test fails without a wrong result"; }

  if cmake -S consumer -B gemmcheck_add_test -DKIND=STATIC &>log; then
    fail "a static library is taken for a plugin"
  fi
  grep -q 'plain is a STATIC_LIBRARY' log || { cat log >&2 && fail "the error gives no reason"; }
}

cp -r "$root/test/package/consumer" .
create_snapshot
checks=("$@")
(($# > 0)) || checks=(build_tree install deb tarball git_url find_package pkg_config fetch_content add_test)
for check in "${checks[@]}"; do
  "check_$check"
  echo "$check: passed (at $SECONDS s)"
done
