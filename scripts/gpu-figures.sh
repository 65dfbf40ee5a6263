#!/usr/bin/env bash
# Prints register use and instruction mix from three GPU compilers, for each GPU path and type. These
# static figures need no GPU. See docs/kernels.md.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/packages.sh

if (($# > 1)) || [[ ${1:-} == -* ]]; then
  echo "usage: scripts/gpu-figures.sh [PATTERN]"
  echo "PATTERN selects by path, type and transposes, as in 'gpu-large s' or 'gpu-mma h TN'."
  echo "BUILD_DIR names an existing build."
  echo "The columns of sm_90 need ptxas and nvdisasm, from CUDA, on PATH, and the compiler of"
  echo "NVIDIA's driver, libnvidia-nvvm.so.4. Debian has that in non-free, as libnvidia-nvvm4;"
  echo "unpack the package with dpkg -x, and name the library in NVIDIA_COMPILER."
  exit 2
fi
pattern=${1:-.*}
write_kernels=${BUILD_DIR:-build}/bin/write-kernels
nvidia_ptx=("${BUILD_DIR:-build}/bin/nvidia-ptx" "${NVIDIA_COMPILER:-libnvidia-nvvm.so.4}")
sm_90='-nv-m64 -cl-nv-arch sm_90 -cl-nv-cstd=CL1.2'
install_packages clang-15 libclc-15
command -v ocloc >/dev/null || install_packages intel-opencl-icd
temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT

# Of the innermost loops in the assembly on standard input, takes those with the most multiply-adds,
# and prints their highest percentage of such instructions. That is the mainloop for interior tiles.
# print_fma_percentage LABEL BRANCH INSTRUCTION FMA: patterns for those kinds of line
print_fma_percentage() {
  awk -v label="$1" -v branch="$2" -v instruction="$3" -v fma="$4" '
    $0 ~ label { name = $1; sub(/:.*/, "", name); instructions_at[name] = instructions; fmas_at[name] = fmas }
    $0 ~ instruction { instructions++; fmas += ($0 ~ fma) }
    $0 ~ branch && match($0, /\.L[A-Za-z0-9_]+/) {
      name = substr($0, RSTART, RLENGTH)
      if (!(name in instructions_at)) next
      count = fmas - fmas_at[name]
      percentage = 100 * count / (instructions - instructions_at[name])
      if (count > max_count || (count == max_count && percentage > best)) { max_count = count; best = percentage }
    }
    END { printf "%d%%", best }'
}

has_nvidia_tools() {
  command -v ptxas && command -v nvdisasm &&
    "${nvidia_ptx[@]}" "$sm_90" <<<'kernel void empty() {}'
} >/dev/null

print_nvidia_figures() { # SOURCE OPTIONS
  if ! $has_nvidia; then
    printf ' - | - | - |'
    return
  fi
  "${nvidia_ptx[@]}" "$sm_90 $2" <"$1" >"$temp_directory/kernel.ptx"
  local log
  log=$(ptxas -v -arch=sm_90 "$temp_directory/kernel.ptx" -o "$temp_directory/kernel.cubin" 2>&1)
  printf ' %s | %s | %s |' "$(grep -oP 'Used \K\d+' <<<"$log")" \
    "$(grep -oPm1 '\d+(?= bytes stack frame)' <<<"$log")" \
    "$(nvdisasm -c "$temp_directory/kernel.cubin" | print_fma_percentage '^[.]L' ' BRA ' '^ *[/][*].*;' ' ([FD]FMA |[HD]MMA[.])')"
}

print_amd_figures() { # SOURCE OPTIONS
  if [[ ! $2 ]]; then
    printf ' - | - | - |'
    return
  fi
  local options
  read -ra options <<<"$2"
  clang-15 -target amdgcn-mesa-mesa3d -mcpu=gfx906 -nogpulib -O3 -S -o "$temp_directory/kernel.s" \
    -Xclang -mlink-builtin-bitcode -Xclang /usr/lib/clc/gfx906-amdgcn-mesa-mesa3d.bc "$1" "${options[@]}"
  printf ' %s | %s | %s |' "$(grep -oP '; NumVgprs: \K\d+' "$temp_directory/kernel.s" | tail -1)" \
    "$(grep -oP '; ScratchSize: \K\d+' "$temp_directory/kernel.s" | tail -1)" \
    "$(print_fma_percentage '^[.]L' 's_c?branch' '^\t[a-z]+_' 'v_(fma|fmac|mac|mad)_(f32|f64|mix)' <"$temp_directory/kernel.s")"
}

# Tiger Lake has no doubles, and no options for a path that it does not support.
print_intel_figures() { # SOURCE OPTIONS DEVICE
  if [[ ! $2 || $2 == *IS_DOUBLE=1* ]]; then
    printf ' - | - |'
    return
  fi
  rm -rf "$temp_directory/dump"
  IGC_ShaderDumpEnable=1 IGC_DumpToCustomDir=$temp_directory/dump \
    ocloc compile -q -file "$1" -device "$3" -options "$2" -out_dir "$temp_directory/out" >/dev/null
  local listing
  listing=$(find "$temp_directory/dump" -name '*_simd*.asm' -printf '%T@ %p\n' | sort -n | tail -1 | cut -d ' ' -f 2)
  printf ' %s | %s |' "$(grep -oP '_simd\K\d+' <<<"$listing")" \
    "$(grep -oP '^//\.spill size \K\d+' "$listing" || echo 0)"
}

has_nvidia=true
has_nvidia_tools || has_nvidia=false
for vendor in nvidia amd intel arc8 arc16; do
  mkdir "$temp_directory/$vendor"
  "$write_kernels" "$temp_directory/$vendor" "$vendor" >"$temp_directory/$vendor/options"
done

# Prints nothing if the vendor's GPUs do not support the path.
find_options() { # VENDOR PATH TYPE [TRANSPOSES]
  grep -oP "^$2 $3 ${4:-any} \K.*" "$temp_directory/$1/options" || true
}

select_programs() { # VENDOR
  grep -E "^($pattern)( \w+)? -cl" "$temp_directory/$1/options" || true
}

echo "| Path | Type | Transposes | sm_90: registers | stack | multiplies | gfx906: VGPRs | scratch | multiplies | Tiger Lake: SIMD | spilled |"
echo "|---|---|---|---|---|---|---|---|---|---|---|"
select_programs nvidia | while read -r path type transposes options; do
  printf "| \`%s\` | %s | %s |" "$path" "$type" "$transposes"
  print_nvidia_figures "$temp_directory/nvidia/$path.cl" "$options"
  print_amd_figures "$temp_directory/amd/$path.cl" "$(find_options amd "$path" "$type")"
  print_intel_figures "$temp_directory/intel/$path.cl" "$(find_options intel "$path" "$type")" tgllp
  echo
done

# A driver defines the extension's macro, but ocloc 22.43 does not.
dpas_macro=-Dcl_intel_subgroup_matrix_multiply_accumulate
echo
echo "| Path | Type | Transposes | Arc A770: SIMD | spilled | Max 1550: SIMD | spilled |"
echo "|---|---|---|---|---|---|---|"
select_programs arc8 | { grep '^gpu-dpas' || true; } | while read -r path type transposes options; do
  printf "| \`%s\` | %s | %s |" "$path" "$type" "$transposes"
  print_intel_figures "$temp_directory/arc8/$path.cl" "$options $dpas_macro" acm-g10
  print_intel_figures "$temp_directory/arc16/$path.cl" \
    "$(find_options arc16 "$path" "$type" "$transposes") $dpas_macro" pvc
  echo
done
