#!/usr/bin/env bash
# Replays each target of calls.cu. On a GPU, those that pass hold the real libraries to the same references as the
# stand-ins. $1 is 1 if OpenBLAS is there.
source "$ROOT/tests/lib.sh"

(($1)) || [[ $BACKEND == gpu ]] || skip "OpenBLAS is not installed"
list_verdicts "$ROOT/tests/libraries/calls.cu"
echo '[values]' >simplest.case
while read -r name status check kind words; do
    [[ $name != only_* || $name == only_"$BACKEND"_* ]] || continue
    run "$status" "$LANEFUZZ" replay "$TARGETS/library_calls" --target "$name" --backend "$BACKEND" simplest.case --json
    "$check" "$kind" "$words"
    if [[ $BACKEND == gpu ]]; then
        never_says 'stands in|passes through'
    elif [[ $status == 0 ]]; then
        warning unchecked 'cu(BLAS|SPARSE) itself was not tested'
    fi
done <verdicts
