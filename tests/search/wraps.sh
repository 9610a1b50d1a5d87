#!/usr/bin/env bash
# Campaigns reach sizes past 2^31, name the arithmetic that wraps, and keep to the limit on memory.
source "$ROOT/tests/lib.sh"

fuzz() {
    run "$1" "$LANEFUZZ" fuzz "$TARGETS/wraps" --target "$2" -o "$2" --backend "$BACKEND" --seed 1 "${@:3}"
}

# replay STATUS TARGET NAME=VALUE...
replay() {
    local values=("${@:3}")
    run "$1" "$LANEFUZZ" replay "$TARGETS/wraps" --target "$2" --backend "$BACKEND" "${values[@]/#/--set=}"
}

# names TARGET ARITHMETIC: the last report has the target's marked line, and these operands.
names() {
    says "32-bit arithmetic wraps in .*wraps.cu:$(grep -n "// wraps: $1" "$ROOT/tests/search/wraps.cu" | cut -d: -f1)\$"
    says "^  wrap +$2"
}

# finds TARGET ARITHMETIC SMALLEST
finds() {
    fuzz 1 "$1" --stop-on-finding --time 120s
    names "$1" "$2"
    says "^  smallest $3:"
}

finds unsigned_gather '65536 \* 65536 \+ 31 = 4294967327, which does not fit in an unsigned' 'rows=65537 width=65536'
run 1 "$LANEFUZZ" replay "$TARGETS/wraps" --target unsigned_gather unsigned_gather/crashes/*.case --backend "$BACKEND"
names unsigned_gather '65536 \* 65536'
replay 0 wide_gather rows=65537 width=65536

# The rest takes no other path on a GPU.
[[ $BACKEND == cpu ]] || exit 0

finds elementwise '8388608 \* 256 \+ [0-9]+ = .* a signed' n=2147483649
finds launcher_bytes '1073741824 \* 4 = 4294967296, which does not fit in an unsigned' n=1073741824
replay 1 launcher_grid rows=50000 cols=50000
names launcher_grid '50000 \* 50000 = 2500000000, which does not fit in a signed'
never_says smallest
replay 1 column_loop rows=200 pitch=30000000
names column_loop '.* 30000000 = .* an unsigned'
replay 1 stride_loop n=2147483647
names stride_loop '[0-9]+ \+ 2097152 = .* a signed'

fuzz 0 harmless_hash --time 1s
never_says wrap
replay 1 bug_beside_a_hash key=1000000 salt=1000000
never_says 'arithmetic wraps'

fuzz 0 greedy_reference --time 2s --memory 64M
says 'inputs that do not fit in memory were not checked'
says 'at mebibytes=[0-9]+, the run needs more than its 32 MiB of the memory that --memory allows'
says 'left out: [0-9,]+ too large or slow'
run 2 "$LANEFUZZ" replay "$TARGETS/wraps" --target elementwise --set n=100000000 --memory 64M --backend cpu
says 'needs more than its 64 MiB'
run 2 "$LANEFUZZ" replay "$TARGETS/wraps" --target elementwise --memory lots
says 'takes a size of at least 64M'
