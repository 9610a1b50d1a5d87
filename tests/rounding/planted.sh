#!/usr/bin/env bash
# The comparison flags every error that is planted above its stated bound, and no correct reduction in any order.
# $1 is 1 under the sanitizers, which get fewer terms. SEED and CASES give another or a longer search,
# and from 40 CASES on, every reduction also gets the most terms.
source "$ROOT/tests/lib.sh"

most=$(($1 ? 20000 : 1000000)) cases=${CASES:-15}
state=${SEED:-1}
patterns=(random constant sorted sparse bounds)
folders=(correct small large dropped)
mkdir "${folders[@]}"

# draw NAME BELOW: the same numbers in every version of bash.
draw() {
    state=$(((state * 1103515245 + 12345) % 2147483648))
    printf -v "$1" %d $((state / 256 % $2))
}

# write_case PLANT REDUCTION TERMS: errors are planted in sums of positive terms, which a relative bound suits,
# and terms are dropped from exact sums of 1 and -1.
write_case() {
    local plant=$1 reduction=$2 n=$3 log_threads blocks flags pattern seed signed
    draw log_threads 11 && draw blocks 64 && draw flags 16 && draw pattern 5 && draw seed 1000000
    ((n < 50000 || log_threads > 4)) || log_threads=8
    signed=$((plant == 0 ? flags >> 3 : plant == 3))
    ((plant != 3)) || pattern=4
    cat >"${folders[plant]}/$reduction-$n-$seed.case" <<END
[values]
reduction = $reduction
n = $n
log_threads = $log_threads
blocks = $((blocks % 2 ? blocks : 1))
reverses = $((flags & 1))
fuses = $((flags >> 1 & 1))
plant = $plant
signed = $signed
data_is_random = $((pattern == 0))
error_is_negative = $((flags >> 2 & 1))
[conditions]
seed = $seed
pattern = ${patterns[pattern]}
schedule = $((seed % 3))
END
}

bits=0 n=0
for ((i = 0; i < cases; i++)); do
    draw bits 13 && draw n $((2 << bits))
    for plant in 0 0 1 2; do
        write_case $plant $((i % 5)) $((n + 1))
    done
    write_case 3 $((i % 2)) $((n + 1))
done
for ((reduction = 0; reduction < (cases < 40 ? 1 : 5); reduction++)); do
    write_case 0 $reduction $most
    write_case $((1 + reduction % 2)) $reduction $most
done
write_case 3 0 $most

# each STATUS FOLDER PATTERN: the JSON of every case in the folder matches.
each() {
    local files=("$2"/*.case) status=0
    "$LANEFUZZ" replay "$TARGETS/rounding" --target planted --backend "$BACKEND" --json "$2" >"$2.json" || status=$?
    grep -Ev -- "$3" "$2.json" >others || true
    [[ ! -s others ]] || fail "these of $2 lack /$3/: $(cat others)"
    [[ $(wc -l <"$2.json") == "${#files[@]}" && $status == [$1] ]] || fail "$2 was not replayed whole"
    echo "$2: ${#files[@]} cases"
}

each 0 correct '^\{"kind":"pass"'
lacks correct.json 'explains only|"unchecked"'
each 01 small '^\{"kind":"mismatch"|"kind":"imprecise","headline":"[^}]*explains only'
each 1 large '^\{"kind":"mismatch"'
each 1 dropped '^\{"kind":"mismatch".*neither side rounded'
