# shellcheck shell=bash
# Generates mutants of a kernel: copies with one syntactic change each. scripts/mutants.sh sources this.
#
# A mutant is one line of tab-separated KERNEL:LINE:COLUMN, KIND, OLD and NEW.

mutants_directory=$(realpath "${BASH_SOURCE[0]%/*}")
kernels=("$mutants_directory"/../../docs/examples/{tiled,strided,quantised,layer,mma,dpas}.cl
  "$mutants_directory"/kernels/*.cl)

# Patterns that skip text that is not mutated (comments, directives, the strings of `asm`, attributes),
# array declarations, and loop headers.
not_code='((//|^#).*|"[^"]*"|__attribute__(?<arguments>\((?:[^()]|(?&arguments))*\)))(*SKIP)(*F)'
array_name='\b(float4?|ushort) \w+'
array=$array_name'(\[[^]]*\])+(*SKIP)(*F)'
loop='\bfor \(.*(*SKIP)(*F)'

number='(?<![\w.])(\d+|TILE|TILE_K)(?![\w.])'
term='\w+(\(\w*\))?'
sum="$term( [-+*/%] $term)*"

# Prints a mutant for each match of PATTERN and each REPLACEMENT. In a replacement, @ is the match.
print_mutations() { # FILE KIND PATTERN REPLACEMENT...
  local line offset old new before name
  name=$(basename "$1" .cl)
  while IFS=: read -r line offset old; do
    before=$(head -n $((line - 1)) "$1" | wc -c)
    for new in "${@:4}"; do
      printf '%s:%d:%d\t%s\t%s\t%s\n' "$name" "$line" $((offset - before + 1)) "$2" "$old" \
        "${new//@/"$old"}"
    done
  done < <(grep -nboP "$not_code|$3" "$1")
}

list_file_mutants() { # FILE
  local swap
  for swap in '< <=' '<= <' '> >=' '>= >' '== !=' '!= =='; do
    print_mutations "$1" relation "(?<= )${swap% *}(?= )" "${swap#* }"
  done
  print_mutations "$1" constant "$array|$number" '(@ + 1)' '(@ - 1)'
  print_mutations "$1" guard "$loop|$sum (<|<=|>|>=|==|!=) $sum" true false
  print_mutations "$1" guard '&&' '||'
  print_mutations "$1" guard '\|\|' '&&'
  print_mutations "$1" barrier 'barrier\(\w+\)' '(void)0' 'if (get_local_id(0) == 0) @'
  print_mutations "$1" fence 'barrier(?=\()' mem_fence
  print_mutations "$1" fence CLK_LOCAL_MEM_FENCE CLK_GLOBAL_MEM_FENCE
  print_mutations "$1" wait 'wait_group_events\([^)]*\)' '(void)0' 'barrier(CLK_LOCAL_MEM_FENCE)' \
    'if (get_local_id(0) == 0) @'
  print_mutations "$1" wait 'asm volatile\("cp.async.wait[^)]*\)' '(void)0'
  print_mutations "$1" atomic 'atomic_cmpxchg\(\w+, \w+,' 'atomic_xchg(bits,'
  print_mutations "$1" atomic 'add_atomically\(\(.*(?=;)' 'c[column * ldc + row] += sum'
  print_mutations "$1" lanes 'get_sub_group_size\(\)' 16 32 64
  print_mutations "$1" lanes 'get_sub_group_local_id\(\)' '(get_local_id(0) % '{16,32,64}')'
  local dimensions
  for dimensions in 0 1 2; do
    print_mutations "$1" array "$array_name(\[[^]]*\]){$dimensions}\[\K[^]]*" '@ + 1' '@ - 1'
  done
}

list_all_mutants() {
  local file
  for file in "${kernels[@]}"; do
    list_file_mutants "$file"
  done
}

# Writes the mutant and copies of the other sources to DIRECTORY. Prints the path of its description.
write_mutant() { # DIRECTORY LOCATION OLD NEW
  local name line column file text
  IFS=: read -r name line column <<<"$2"
  for file in "${kernels[@]}"; do
    [[ $file != */$name.cl ]] || cp "${file%/*}"/*.cl "${file%.cl}.ini" "$1"
  done
  mapfile -t -O 1 text <"$1/$name.cl"
  text[line]=${text[line]:0:column-1}$4${text[line]:column-1+${#3}}
  printf '%s\n' "${text[@]}" >"$1/$name.cl"
  echo "$1/$name.ini"
}
