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
check instrument "$samples/hopper_clusters.ptx" -arch=sm_90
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

# pressure DIRECTIVES BODY: a kernel that keeps 96 values alive.
pressure() {
    echo ".version 8.0 .target sm_90a .address_size 64 .entry k(.param .u64 p) $1 {"
    echo ".reg .b64 a; .reg .f32 v<96>; ld.param.u64 a, [p];"
    for i in {0..95}; do echo "ld.volatile.global.f32 v$i, [a+$((4 * i))];"; done
    echo "${2:-}"
    for i in {0..95}; do echo "st.volatile.global.f32 [a+$((4 * i))], v$i;"; done
    echo "}"
}

# needs_at_most REGISTERS DIRECTIVES BODY: with checks.
needs_at_most() {
    pressure "$2" "${3:-}" >pressure.ptx
    "$rewrite" instrument pressure.ptx >rewritten.ptx
    run 0 "$ptxas" -v -arch=sm_90a rewritten.ptx -o out.cubin
    (($(sed -n 's/.*Used \([0-9]*\) registers.*/\1/p' stderr) <= $1)) || fail "the checks need over $1 registers"
}

# The largest block that a kernel allows still fits, and the sums of a wgmma do too.
needs_at_most 64 ""
needs_at_most 64 ".maxnreg 200"
needs_at_most 128 ".maxntid 512"
needs_at_most 96 "" "wgmma.fence.sync.aligned;
    wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {$(seq -s, -f v%g 0 63)}, a, a, 1, 1, 1, 0, 0;
    wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
"$rewrite" link pressure.ptx >rewritten.ptx
run 0 "$ptxas" -arch=sm_90a -c -maxrregcount 64 rewritten.ptx -o out.cubin
needs_at_most 96 ".maxntid 640" "setmaxnreg.dec.sync.aligned.u32 24;"
lacks rewritten.ptx setmaxnreg
