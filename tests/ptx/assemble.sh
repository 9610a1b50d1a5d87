#!/usr/bin/env bash
# NVIDIA's assembler takes what the printer and the instrumenter write, and the kernels need no more shared memory.
source "$ROOT/tests/lib.sh"
rewrite=$1 ptxas=$2 samples=$(dirname "$1")

# assemble FILE FLAG...: prints each kernel's shared memory.
assemble() {
    run 0 "$ptxas" -v "$@" -o out.cubin >&2
    sed -n 's/.*Used .* registers.* \([0-9]* bytes smem\).*/\1/p' stderr | sort
}

# check HOW FILE FLAG...
check() {
    local how=$1 original=$2
    shift 2
    "$rewrite" "$how" "$original" >rewritten.ptx
    assemble "$original" "$@" >before
    assemble rewritten.ptx "$@" >after
    cmp before after || fail "$how changed the shared memory of $original"
}

check print "$samples/features.ptx" -arch=sm_75
holds before smem
check print "$samples/features_debug.ptx" -arch=sm_90 -c
check print "$ROOT/tests/ptx/dialects.ptx" -arch=sm_90
check instrument "$samples/features.ptx" -arch=sm_75
check instrument "$ROOT/tests/ptx/dialects.ptx" -arch=sm_90
check link "$samples/features_debug.ptx" -arch=sm_90 -c -maxrregcount 64

# Each kernel is in one part, and those that share a variable are in the same.
"$rewrite" parts "$samples/checked.ptx"
for part in *.part; do
    assemble "$part" -arch=sm_80
done | sort >after
assemble "$samples/checked.ptx" -arch=sm_80 >before
holds before smem
cmp before after || fail "the parts need other shared memory than the whole"
[[ $(cat ./*.part | grep -o '\.entry [a-z_]*' | sort -u | wc -l) == $(($(grep -c '\.entry' "$samples/checked.ptx") + 1)) ]] ||
    fail "the parts do not hold every kernel, and the one that registers variables"
holds shared_in_callee.part '\.entry shared_in_callee'
for kernel in global_variable variable_by_pointer constant_in_callee; do
    holds common.part "\.entry $kernel"
done

# Divergent lanes would never leave an aligned barrier.
"$rewrite" instrument "$samples/checked.ptx" >rewritten.ptx
barriers=$(grep -c 'bar\.sync' "$samples/checked.ptx")
(($(grep -c 'barrier\.sync' rewritten.ptx) >= barriers)) || fail "some barriers are still aligned"
