#!/usr/bin/env bash
# Measures the figures of docs/performance.md, prints its table and draws its chart. Run it on an
# idle machine. The CSV files and the chart are left in build/benchmark/.
#
#   scripts/benchmark.sh [HOST_BLAS]     as for --impl; the default is openblas
#   scripts/benchmark.sh --strict        only the strict device against Oclgrind, for docs/strict.md
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/packages.sh
source scripts/nvidia.sh
output_directory=build/benchmark
host=${1:-openblas}

# The fastest of four manually selected parameter sets for float, on an AVX2 CPU under PoCL.
tuning=Xgemm:GEMMK=0,KREG=1,KWG=32,KWI=2,MDIMA=4,MDIMC=4,NDIMB=8,NDIMC=8,VWM=8,VWN=4,MWG=64,NWG=32
tuning+=,SA=0,SB=0,STRM=0,STRN=0

# print_square_cases FLAGS SIZE...: a case line for each size.
print_square_cases() {
  local size
  for size in "${@:2}"; do
    echo "--m $size --n $size --k $size $1"
  done
}

# measure_cases NAME TITLE FLAG...: benchmarks the cases on standard input, and prints a row of the table.
measure_cases() {
  build/bin/gemmcheck bench --cases - --csv "$output_directory/$1.csv" "${@:3}" >"$output_directory/$1.log"
  local against row
  row="| $2 | $(grep -c ',clgemm,' "$output_directory/$1.csv") |"
  for against in "$host" clblast; do
    # The geometric mean and the minimum of the last column, which is the ratio.
    row+=" $(awk -F, -v name=",$against,pass," 'index($0, name) {
      sum += log($NF); minimum = count++ && minimum < $NF ? minimum : $NF
    } END { if (count) printf "%.2fx (%.2fx)", exp(sum / count), minimum }' "$output_directory/$1.csv") |"
  done
  echo "$row"
}

# measure_cpu_seconds COMMAND...: prints the CPU time of the command and its children. It must succeed.
measure_cpu_seconds() {
  local TIMEFORMAT='%U %S'
  { time "$@" >>"$output_directory/strict.log" 2>&1; } 2>&1 | awk '{ print $1 + $2 }'
}

# Both run the first cases of the tiled example's strict pass, and both timings include compilation.
compare_with_oclgrind() {
  local run=(build/bin/gemmcheck run --impl kernel:docs/examples/tiled.ini)
  local cases=$output_directory/strict.cases strict simulated
  rm -rf "$output_directory"/{cache,strict.jsonl}
  "${run[@]}" --journal "$output_directory/strict.jsonl" >"$output_directory/strict.log" 2>&1
  sed -nE '/"strict":true/s/.*"case":"([^"]*)".*/\1/p' "$output_directory/strict.jsonl" |
    sed -n '/--schedule/d; 1,30p' >"$cases"
  strict=$(XDG_CACHE_HOME=$PWD/$output_directory/cache measure_cpu_seconds "${run[@]}" --device strict --cases "$cases")
  simulated=$(measure_cpu_seconds oclgrind --data-races "${run[@]}" --cases "$cases")
  echo "$(wc -l <"$cases") cases: $strict s on the strict device, and $simulated s under Oclgrind"
}

install_packages gnuplot-nox oclgrind
scripts/build.sh
mkdir -p "$output_directory"
compare_with_oclgrind
[[ $host != --strict ]] || exit 0
types=(--type 's,d,c,z')
pairs=(--transa 'n,t' --transb 'n,t')
odd='--lda +3 --ldb +5 --ldc +7 --offa 1 --offb 3 --offc 5'

all=(--impl "clgemm,$host,clblast")
two=(--impl "clgemm,$host")

echo "| Work | Cases | Against the host BLAS | Against CLBlast |"
echo "|---|---|---|---|"
print_square_cases '' 1024 2048 | measure_cases transposed 'n = 1024, 2048; NN, NT, TN, TT' "${types[@]}" "${pairs[@]}" \
  "${two[@]}" --rounds 2
print_square_cases '' 4096 | measure_cases largest 'n = 4096; NN, NT; s' --transb n,t "${two[@]}" --rounds 2
print_square_cases "$odd" 1023 1025 | measure_cases odd 'n = 1023, 1025; padded, with offsets; TT' "${types[@]}" \
  --transa t --transb t "${two[@]}" --rounds 3
print_square_cases '' 256 512 1024 2048 | measure_cases middle 'n = 256 to 2048; NN; s' "${all[@]}" --rounds 3
measure_cases deepbench 'DeepBench shapes; s' "${two[@]}" --rounds 3 <docs/examples/deepbench-shapes.csv
measure_cases thin 'Thin shapes' "${two[@]}" --rounds 5 <docs/examples/thin-shapes.csv
print_square_cases '' 8 16 32 64 128 | measure_cases small 'n = 8 to 128; NN; s' "${all[@]}" --rounds 3
print_square_cases '--batch 1000' 32 | measure_cases batch 'A batch of 1,000 at n = 32; s' --impl clgemm,clblast
print_square_cases '' 1024 2048 | measure_cases tuned 'n = 1024, 2048; NN; s; CLBlast tuned' --impl clgemm,clblast \
  --override "$tuning" --rounds 2

# One line for each measurement in float: n, implementation, GFLOP/s.
awk -F, -v host="$host" 'FNR == 1 { for (i = 1; i <= NF; ++i) at[$i] = i }
  $at["type"] == "s" && $at["transb"] == "n" {
    name = $at["impl"] == host ? "host" : $at["impl"]
    if (FILENAME ~ /tuned/) name = name == "clblast" ? "tuned" : "again"
    print $at["m"], name, $at["gflops"]
  }' "$output_directory"/{small,middle,largest,tuned}.csv >"$output_directory/chart.dat"
gnuplot <<END
set terminal svg size 720,360 font 'sans-serif,13' background 'white'
set output '$output_directory/speed.svg'
set logscale x 2
set xlabel 'm = n = k'
set ylabel 'SGEMM, GFLOP/s'
set key top left
set grid
set style data linespoints
of(name) = sprintf("< grep ' %s ' $output_directory/chart.dat", name)
plot of('clgemm') using 1:3 title 'clgemm' lw 2 pt 7, of('host') using 1:3 title 'Host BLAS' lw 2 pt 5, \\
  of('tuned') using 1:3 title 'CLBlast, tuned' lw 2 pt 9, of('clblast') using 1:3 title 'CLBlast' lw 2 pt 11
END
