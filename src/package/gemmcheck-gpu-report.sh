#!/usr/bin/env bash
# Writes one file that shows how gemmcheck and clgemm fare on a device, in at most 15 minutes.
set -uo pipefail

if [[ ${1:-} == -h || ${1:-} == --help ]] || (($# > 2)); then
  echo "usage: gemmcheck-gpu-report [FILE [DEVICE]]"
  echo "Writes FILE (default gemmcheck-report.txt): the devices, SHORT, probe, benchmarks against"
  echo "CLBlast and cuBLAS, and a short tuning. DEVICE is as for --device. It takes at most 15 minutes."
  exit $(($# > 2 ? 2 : 0))
fi
report=${1:-gemmcheck-report.txt}
device=(${2:+--device "$2"})
gemmcheck=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/gemmcheck
status=0

# run_section SECONDS TITLE COMMAND OPTION...
# A section that is interrupted prints what it has, and the others still run.
run_section() {
  local start=$SECONDS
  echo "$2 (at most $1 s)" >&2
  printf '\n== %s: gemmcheck %s\n' "$2" "${*:3}"
  timeout --foreground --signal INT --kill-after 3 "$1" "$gemmcheck" "${@:3}" "${device[@]}" 2>&1
  local result=$?
  echo "== exit status $result, after $((SECONDS - start)) s"
  # 124 and 137 mean that the section timed out, which is not a failure.
  ((result == 0 || result == 124 || result == 137)) || status=$((status == 0 ? result : status))
}

if [[ ! $report -ef /dev/stdout && -f $report && -s $report ]] &&
  ! head -n 3 -- "$report" | grep -qx '== Devices: gemmcheck devices'; then
  echo "gemmcheck-gpu-report: '$report' exists already, and is no such report; name another file" >&2
  exit 2
fi
"$gemmcheck" devices "${device[@]}" >/dev/null || exit
[[ $report -ef /dev/stdout || -p $report ]] || : >"$report" || exit 2
trap 'exit 130' INT TERM
# The peers that are installed. A host BLAS would take most of the time.
implementations=clgemm
for peer in clblast cublas; do
  if timeout 15 "$gemmcheck" case --impl "$peer" --m 1 --n 1 --k 1 "${device[@]}" &>/dev/null; then
    implementations+=,$peer
  fi
done
bench=(bench --impl "$implementations" --rounds 3)
types=s,d,c,z,h,bf16
{
  echo "$("$gemmcheck" --version), $(date -u +%F), $(uname -sm)"
  run_section 10 "Devices" devices
  run_section 400 "SHORT" run --tier short
  run_section 40 "Arithmetic" probe --type s,h,bf16 --max-size 64
  run_section 170 "Large products" "${bench[@]}" --type $types --transb n,t --m 4096 --n 4096 --k 4096
  run_section 60 "Odd sizes" "${bench[@]}" --type $types --transa t --m 2999 --n 3001 --k 3003
  run_section 90 "Thin products" "${bench[@]}" --type s,d,h --transa n,t --m 8192 --n 1,16 --k 8192
  run_section 70 "Tuning" tune --type s --m 2048 --n 2048 --k 2048 --budget 30s
} >>"$report"
echo "wrote $report" >&2
exit "$status"
