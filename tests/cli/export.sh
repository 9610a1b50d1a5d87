#!/usr/bin/env bash
# An exported case builds with nvcc alone, away from its sources, and on a GPU it shows the failure.
source "$ROOT/tests/lib.sh"
command -v nvcc >/dev/null || skip "nvcc is not in PATH"

# export_case TARGET TRIAGE_STATUS VALUE...
export_case() {
    printf '%s\n' '[values]' "${@:3}" >given.case
    run "$2" "$LANEFUZZ" triage "$TARGETS/$1" given.case --backend cpu --runs 5 --time 0.5s --export "the $1"
    ! grep -rq "$ROOT" "the $1" || fail "the export refers to the source tree"
    run 0 "the $1/build.sh"
}

export_case interpolate-fixed 0 width=9 height=7 side=5 left=0.5 top=1.25 block.x=3
holds 'the interpolate-fixed/case.c' '\{"top", 1.25\}'
CUDA_VISIBLE_DEVICES='' run 2 'the interpolate-fixed/program'
says 'cannot use a GPU'
run 2 "$LANEFUZZ" triage "$TARGETS/window" given.case --export 'the interpolate-fixed'
says 'is in use'

export_case packed 0 n=128 order.shuffle=9 slots.skew=3 starts.skew=6 keys.bins=3 keys.width=20 matrix.skew=5 \
    '[conditions]' seed=4 special_values=mixed special_buffer=floats special_start=3 large_exponent=12 large_length=9 \
    offset=3 offset_buffer=halves
run 0 "$LANEFUZZ" replay "$TARGETS/packed" given.case --backend cpu
grep -m8 '^data' stderr >fuzzed
holds fuzzed '^data halves 6 '
run 0 'the packed/build.sh' "$ROOT/tests/cli/host_runtime.c" \
    -Xlinker=--wrap=cuda{Malloc,Memcpy,Memset,Free,DeviceSynchronize,GetLastError}
run 0 'the packed/program'
grep '^data' stdout | diff fuzzed - || fail "the program has other data"
[[ $BACKEND == gpu ]] || exit 0

run 0 'the interpolate-fixed/program'
export_case stateful 1 n=1
wrong=$(grep -o 'total\[0\] is [0-9]*, and should be [0-9]*' <("$LANEFUZZ" replay "$TARGETS/stateful" ./*.steady.case))
run 1 'the stateful/program'
grep -qF "$wrong" stdout || fail "the program does not give the same numbers: $wrong"

# The program provokes what the executor saw as a race between streams.
for target in wrong_stream unjoined_stream; do
    rm -rf 'the items'
    export_case items 1 n=4 '[conditions]' side_stream=yes '[case]' target=$target
    run 1 'the items/program'
    says 'out\[0\] is'
done
