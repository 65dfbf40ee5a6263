#!/usr/bin/env bash
# Measures which syntactic mutants of the project's kernels gemmcheck catches. See docs/detection.md.
set -euo pipefail

print_usage() {
  cat <<'END'
usage: scripts/mutants.sh [--list | --check] [PATTERN]

With no option, prints the table of docs/detection.md, then the misses and the false positives.
  --list    prints the mutants: location, kind, old text and new text
  --check   skips Oclgrind, and fails on a miss or a false positive
  PATTERN   only the mutants whose line in --list matches this extended regular expression

BUILD_DIR is an existing build directory (default build). Logs are written to BUILD_DIR/mutants/.
Oclgrind runs SAMPLE of the non-equivalent mutants (default 60), drawn with SEED (default 1).
MAX_SIZE is the value of --max-size (default 272, which includes 16-bit indices in the strict pass).
END
}

root=$(realpath "${BASH_SOURCE[0]%/*}/..")
# shellcheck source=test/mutants/mutator.sh
source "$root/test/mutants/mutator.sh"
build=${BUILD_DIR:-$root/build}
logs=$build/mutants

# Prints caught, strict (caught on the strict device only), missed or unbuilt.
run_mutant() { # DIRECTORY SUITE MUTANT
  local directory=$logs/$1 location old new status=0
  local command=("$build/bin/gemmcheck" run --max-size "${MAX_SIZE:-272}")
  [[ $2 != oclgrind ]] || command=(oclgrind --data-races --uninitialized "${command[@]}" --lean)
  IFS=$'\t' read -r location _ old new <<<"$3"
  mkdir -p "$directory"
  "${command[@]}" --impl "kernel:$(write_mutant "$directory" "$location" "$old" "$new")" \
    --fail-fast --no-shrink >"$directory/$2.log" 2>&1 </dev/null || status=$?
  # Under --fail-fast the strict pass starts only when the rest of the tier has passed.
  case $status in
    0) echo missed ;;
    1) grep -qE 'on Strict GPU|--device strict' "$directory/$2.log" && echo strict || echo caught ;;
    *) echo unbuilt ;;
  esac
}

is_equivalent() { # MUTANT
  grep -qF "$1"$'\t' "$mutants_directory/equivalent.tsv"
}

# Prints COUNT lines of standard input, in a pseudorandom order determined by SEED and the lines.
sample_lines() { # COUNT
  local line
  while read -r line; do
    printf '%s\t%s\n' "$(sha256sum <<<"${SEED:-1} $line")" "$line"
  done | sort | cut -f 2- | sed -n "1,$1p"
}

# Prints each mutant with its label and its outcomes under gemmcheck alone and under Oclgrind.
run_all_mutants() { # SAMPLE
  local mutant number=0 label sample simulated
  sample=$(while read -r mutant; do
    is_equivalent "$mutant" || echo "$mutant"
  done <"$logs/list.tsv" | sample_lines "$1")
  while read -r mutant; do
    number=$((number + 1)) label=wrong simulated=untried
    ! is_equivalent "$mutant" || label=equivalent
    (($1 == 0)) || ! grep -qxF "$mutant" <<<"$sample" ||
      simulated=$(run_mutant "$number" oclgrind "$mutant")
    printf '%s\t%s\t%s\t%s\n' "$mutant" "$label" "$(run_mutant "$number" run "$mutant")" "$simulated"
  done <"$logs/list.tsv"
}

sample=${SAMPLE:-60}
mode=measure
case ${1:-} in
  --list) mode=list && shift ;;
  --check) mode=check sample=0 && shift ;;
  -h | --help) print_usage && exit ;;
esac
if (($# > 1)) || [[ ${1:-} == -* ]]; then
  print_usage >&2
  exit 2
fi
mutants=$(list_all_mutants)
if grep -v '^#' "$mutants_directory/equivalent.tsv" | cut -f 1-4 | grep -vxFf <(echo "$mutants") >&2; then
  echo "mutants.sh: these labels in equivalent.tsv have no mutant; was their kernel edited?" >&2
  exit 2
fi
if ! list=$(grep -E "${1:-.}" <<<"$mutants"); then
  echo "mutants.sh: no mutant matches '$1'" >&2
  exit 2
fi
[[ $mode != list ]] || { echo "$list" && exit; }

rm -rf "$logs"
mkdir -p "$logs"
echo "$list" >"$logs/list.tsv"
run_all_mutants "$sample" >"$logs/outcomes.tsv"
awk -f "$mutants_directory/table.awk" "$logs/outcomes.tsv" || [[ $mode != check ]]
