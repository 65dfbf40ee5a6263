#!/usr/bin/env bash
# The nightly run: a tier and fuzzing, locally or on a Slurm cluster, then a report against the
# previous run. Running it again resumes an interrupted run. docs/nightly.md has the details.
set -euo pipefail
script=$(realpath "${BASH_SOURCE[0]}")
root=${script%/*/*}

print_usage() {
  cat <<'END'
Usage: scripts/nightly.sh [OPTION]... [-- OPTION OF `gemmcheck run`...]

  --tier TIER            short, medium or full (the default)
  --impl IMPL            as for gemmcheck (default clgemm)
  --device INDEX|NAME    may be repeated; the first is the one that is fuzzed
  --jobs N               worker processes for each device (default 1)
  --known-failures FILE  as for gemmcheck
  --fuzz TIME            the fuzzing budget, or 0 for none (default 10m)
  --output DIRECTORY     contains a directory for each date (default nightly/ in the project)
  --date YYYY-MM-DD      the date of the run, which is also the seed (default today)
  --slurm N              submit N shards as a job array, and wait for the job that merges them
  --sbatch OPTION        for each job, such as --sbatch --gres=gpu:1; may be repeated
  --gemmcheck PROGRAM    use this, and install and build nothing

Exit status: 0 complete, with no new failure; 1 a new failure or missing results; 2 bad usage;
3 nothing could run, or the strict pass is incomplete; 130 interrupted.
END
}

exit_with_error() {
  echo "nightly.sh: $2" >&2
  exit "$1"
}

read_options() {
  tier=full jobs=1 fuzz=10m output=$root/nightly run_date=$(date +%F) slurm='' gemmcheck='' step=''
  target_options=() devices=() sbatch_options=() run_options=()
  while (($# > 0)); do
    case $1 in
      -h | --help) print_usage && exit ;;
      --) run_options=("${@:2}") && break ;;
      --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
    esac
    case $1 in
      --tier) tier=${2-} ;;
      --impl | --known-failures) target_options+=("$1" "${2-}") ;;
      --device) devices+=("$1" "${2-}") ;;
      --jobs) jobs=${2-} ;;
      --fuzz) fuzz=${2-} ;;
      --output) output=${2-} ;;
      --date) run_date=${2-} ;;
      --slurm) slurm=${2-} ;;
      --sbatch) sbatch_options+=("${2-}") ;;
      --gemmcheck) gemmcheck=${2-} ;;
      --step) step=${2-} ;; # how a Slurm job calls this script
      *) exit_with_error 2 "'$1' is not an option; --help lists them" ;;
    esac
    [[ ${2-} ]] || exit_with_error 2 "$1 needs a value"
    shift 2
  done
  [[ $tier =~ ^(short|medium|full)$ ]] || exit_with_error 2 "--tier: '$tier' is not short, medium or full"
  [[ $fuzz =~ ^([0-9]*\.)?[0-9]+[smh]?$ ]] || exit_with_error 2 "--fuzz: '$fuzz' is not 0 or a time such as 30s or 10m"
  [[ $jobs =~ ^[1-9][0-9]*$ ]] || exit_with_error 2 "--jobs: '$jobs' is not a positive integer"
  [[ $slurm =~ ^([1-9][0-9]*)?$ ]] || exit_with_error 2 "--slurm: '$slurm' is not a positive shard count"
  [[ $(date -d "$run_date" +%F 2>&1) == "$run_date" ]] || exit_with_error 2 "--date: '$run_date' is not YYYY-MM-DD"
  output=$(realpath -m -- "$output")
  run_directory=$output/$run_date seed=${run_date//-/} shards=${slurm:-1}
  # Two runs are compared only if their settings are equal.
  settings=$(printf '%q ' --tier "$tier" "${target_options[@]}" "${devices[@]}" "${run_options[@]}")
  run_arguments=(--seed "$seed" "${target_options[@]}" --tier "$tier" --jobs "$jobs" "${devices[@]}"
    "${run_options[@]}")
  fuzz_arguments=(--seed "$seed" "${target_options[@]}" --budget "$fuzz" "${devices[@]:0:2}")
}

lock_directory() {
  local busy=75 status=0
  mkdir -p "$run_directory"
  exec 9>"$run_directory/.lock"
  flock --nonblock --conflict-exit-code "$busy" 9 || status=$?
  ((status != busy)) || exit_with_error 3 "another sweep is running in $run_directory"
  ((status == 0)) || echo "nightly.sh: $run_directory cannot be locked; start only one sweep there" >&2
}

# Delegates option validation to gemmcheck. A login node may lack the device or library that the
# compute nodes have, so only a usage error (status 2) is fatal.
check_options() { # ARGUMENT...
  local status=0 error_message
  error_message=$("$gemmcheck" "$@" --dry-run 2>&1 </dev/null 9>&-) || status=$?
  ((status != 2)) || exit_with_error 2 "${error_message#gemmcheck: }"
}

prepare_directory() {
  local record=$settings$'\n'"shards: $shards" shard
  if [[ $(find "$run_directory" -name '*.jsonl' -size +0) && $(<"$run_directory/settings") != "$record" ]]; then
    exit_with_error 2 "$run_directory holds a sweep with other settings; name another --output"$'\n'"$(<"$run_directory/settings")"
  fi
  echo "$record" >"$run_directory/settings"
  rm -f "$run_directory"/{summary.txt,report.html,junit.xml}
  # A job that never starts leaves an empty journal, which the report counts as missing results.
  find "$run_directory" -name '*.jsonl' -empty -delete
  for ((shard = 0; shard < shards; ++shard)); do
    touch "$run_directory/shard-$shard.jsonl"
  done
  [[ $fuzz == 0 ]] || touch "$run_directory/fuzz.jsonl"
}

# run_with_log NAME COMMAND ARGUMENT...: runs gemmcheck with NAME.jsonl and NAME.log, and sets
# $exit_status to its exit status. Failed cases are handled by the report. gemmcheck runs in the
# background so that signals can be forwarded to it.
run_with_log() {
  local log=$run_directory/$1.log
  exit_status=0
  "$gemmcheck" "$2" --journal "$run_directory/$1.jsonl" "${@:3}" </dev/null >>"$log" 2>&1 9>&- &
  trap 'kill $!; wait; exit 130' INT TERM HUP
  wait $! || exit_status=$?
  trap - INT TERM HUP
  ((exit_status <= 1)) || { echo "gemmcheck $2 exited with status $exit_status:" && tail "$log"; } >&2
  ((exit_status != 130)) || exit 130
}

# Whether a journal's run ended normally, and with no gap in its strict pass.
is_finished() { [[ $(tail -n 1 "$1") == '{"end":"finished"}' ]]; } # JOURNAL

has_strict_gaps() { [[ $(tail -n 1 "$1") == '{"end":'*'"not_checked":'* ]]; } # JOURNAL

archive_journal() { # JOURNAL
  [[ ! -s $1 ]] || mv --backup=numbered "$1" "$1.old"
  touch "$1"
}

# The report must not include results from a different build. So a journal that gemmcheck rejects on
# resume is archived and restarted, and a finished journal counts only if gemmcheck validated it.
run_shard() {
  local journal=$run_directory/shard-$1.jsonl
  local command=("shard-$1" run --resume --shard "$1/$shards" "${run_arguments[@]}")
  # A resumed run would keep the cases that were not checked, though their cause may be gone.
  ! has_strict_gaps "$journal" || archive_journal "$journal"
  run_with_log "${command[@]}"
  if ((exit_status == 2)) && [[ -s $journal ]]; then
    echo "nightly.sh: restarting shard $1" >&2
    archive_journal "$journal"
    run_with_log "${command[@]}"
  fi
  ((exit_status <= 1)) || ! is_finished "$journal" || archive_journal "$journal"
  ((exit_status != 2)) || exit 2
}

# Fuzzing restarts instead of resuming; the same seed generates the same cases. It first rechecks the
# baseline's findings, which this run might not generate and the next would then report as new.
run_fuzz() {
  [[ $fuzz != 0 ]] || return 0
  local baseline
  baseline=$(find_baseline_run)
  archive_journal "$run_directory/fuzz.jsonl"
  run_with_log fuzz fuzz "${fuzz_arguments[@]}" ${baseline:+--recheck "$baseline"}
  ((exit_status != 2)) || exit 2
}

# Whether a run has a report, and all of its journals are finished.
is_complete() {
  local journal
  [[ -s $1/summary.txt ]] || return
  for journal in "$1"/*.jsonl; do
    is_finished "$journal" || return
  done
  grep -qsP '"outcome":"(?!skip)' "$1"/*.jsonl
}

# The latest earlier complete run. An incomplete run may lack results for failing cases.
find_baseline_run() {
  local other latest=''
  for other in "$output"/????-??-??; do
    if [[ $other < $run_directory ]] && is_complete "$other" &&
      grep -qsxF -- "$settings" "$other/settings"; then
      latest=$other
    fi
  done
  echo "$latest"
}

write_report() {
  local baseline
  baseline=$(find_baseline_run)
  "$gemmcheck" report "$run_directory" ${baseline:+--baseline "$baseline"} \
    --html "$run_directory/report.html" --junit "$run_directory/junit.xml" >"$run_directory/summary.txt"
}

# submit_job STEP CPUS SBATCH_OPTION...: prints the id of a job that runs that step of this script.
submit_job() {
  printf '#!/usr/bin/env bash\nexec %s\n' "$(printf '%q ' "$script" --step "$1" --date "$run_date" \
    --gemmcheck "$gemmcheck" "${arguments[@]}")" |
    sbatch --parsable --job-name "gemmcheck-$1" --requeue --open-mode append \
      --output "${run_directory//%/%%}/slurm-$1.log" --cpus-per-task "$2" "${sbatch_options[@]}" \
      "${@:3}" 9>&- | cut -d ';' -f 1
}

# The merge job runs even if other jobs fail, so that a lost shard still produces a failing report.
run_on_slurm() {
  local after workers=$((jobs * (${#devices[@]} > 0 ? ${#devices[@]} / 2 : 1)))
  after=$(submit_job shard "$workers" --array "0-$((shards - 1))") || return 3
  if [[ $fuzz != 0 ]]; then
    after+=:$(submit_job fuzz 1) || return 3
  fi
  submit_job report 1 --dependency "afterany:$after" --wait >/dev/null
}

run_nightly() {
  [[ ! $slurm ]] || command -v sbatch >/dev/null || exit_with_error 3 "--slurm needs sbatch on PATH"
  lock_directory
  if [[ ! $gemmcheck ]]; then
    # A cluster's login node needs no device.
    "$root/scripts/build.sh" ${slurm:+--no-driver} </dev/null &>"$run_directory/build.log" 9>&- ||
      exit_with_error 3 "the build failed; see $run_directory/build.log"
    gemmcheck=$root/build/bin/gemmcheck
  fi
  check_options run --journal "$run_directory/shard-0.jsonl" --resume --shard "0/$shards" "${run_arguments[@]}"
  [[ $fuzz == 0 ]] || check_options fuzz "${fuzz_arguments[@]}"
  prepare_directory
  local status=0
  if [[ $slurm ]]; then
    run_on_slurm || status=$?
  else
    run_shard 0
    run_fuzz
    write_report || status=$?
  fi
  [[ -s $run_directory/summary.txt ]] || exit_with_error $((status > 1 ? status : 3)) "no report was written in $run_directory"
  echo "Report: $run_directory/report.html"
  cat "$run_directory/summary.txt"
  return "$status"
}

arguments=("$@")
read_options "$@"
# Each compute node locates its own driver, so the login node must not export driver settings.
if [[ $step != report && ($step || ! $slurm) ]]; then
  # shellcheck source=scripts/nvidia.sh
  source "$root/scripts/nvidia.sh"
fi
case $step in
  shard) run_shard "$SLURM_ARRAY_TASK_ID" ;;
  fuzz) run_fuzz ;;
  report) write_report ;;
  *) run_nightly ;;
esac
