#!/usr/bin/env bash
# The pieces that a program's own pool carves have bounds and lifetimes, and are still the memory of their block.
source "$ROOT/tests/programs/lib.sh"

# note DEED COMMENT
note() {
    echo "$1 in pool::[a-z_]*, pool.cuh:$(grep -n "// $2\$" "$ROOT/tests/pools/pool.cuh" | cut -d: -f1)"
}

check 0 pooled first 0
holds printed '^10 11 12 10 11 12$'
if [[ $BACKEND == gpu ]]; then
    warning unchecked 'lf_carve needs --backend cpu'
    run 0 "$built/pooled" first 0
    holds stdout '^10 11 12 10 11 12$'
    run 1 "$LANEFUZZ" replay "$TARGETS/pools" --backend gpu --set n=21 --json
    verdict out-of-bounds lf_carve
    exit
fi
never_says 'unchecked|uninitialized|leak'

while read -r scene number kind pattern; do
    check 1 pooled "$scene" "$number"
    verdict "$kind" "$pattern"
done <<END
first 1 out-of-bounds 0 bytes past the end of a piece from lf_carve \(12 bytes\).*$(note carved 'the carving')
second 40 out-of-bounds 0 bytes past the end of a piece from lf_carve \(160 bytes\)
second -1 out-of-bounds 4 bytes before the start of a piece
copy -1 out-of-bounds 4 bytes before the start of a piece.*cudaMemset
vector 0 misaligned at byte 0 of a piece
given_back 0 use-after-free $(note uncarved 'the uncarving')
given_back 1 use-after-free uncarved already
start_over 1 use-after-free \(12 bytes\)
nested 1 out-of-bounds \(4 bytes\)
streams 0 race a piece from lf_carve.*on another stream
unwritten 0 uninitialized at byte 0 of a piece
many 30000 out-of-bounds \(8 bytes\)
many 200000 out-of-bounds function=lf_carve
free_piece 0 use-after-free cudaFree of a piece
freed 0 use-after-free a piece
END

while read -r scene number printed; do
    check 0 pooled "$scene" "$number"
    holds printed "^$printed\$"
done <<END
vector 1 10 11 12 10 0 0
start_over 0 0 1 12 0 11 12
nested 0 10 11 12 10 77 12
streams 1 10 11 12 2 3 4
END
check 0 pooled managed
warning unchecked 'lf_carve needs device memory'

run 1 "$LANEFUZZ" fuzz "$TARGETS/pools" -o out --backend cpu --seed 1 --time 120s --stop-on-finding
holds stdout '^  values  n=21'
holds stdout "$(note carved 'the carving')"
run 0 "$LANEFUZZ" replay "$TARGETS/pools" --backend cpu --set n=22 --warnings-as-errors

# Without lanefuzz, in C, and where a weak reference would have been settled by the linker.
cat >plain.c <<'END'
#include <lanefuzz_pool.h>

int main(void)
{
    char block[8];
    return lf_carve(block + 4, 4) != block + 4 || lf_uncarve(block + 4) != block + 4;
}
END
run 0 cc -std=c99 -Wall -Wextra -Wpedantic -Werror -fno-pie -no-pie -I"$ROOT/fuzz/include" -o plain plain.c -ldl
run 0 ./plain
# A sanitized lanefuzz needs the sanitizers' runtime in the program.
ldd "$LANEFUZZ" >libraries
if ! grep -q libasan libraries; then
    run 0 "$LANEFUZZ" run --backend cpu -- ./plain
    holds stderr 'lf_carve needs device memory'
fi
