#!/usr/bin/env bash
# Replays each target of calls.cu, and looks for the verdict written over it.
source "$ROOT/tests/lib.sh"

list_verdicts "$ROOT/tests/fft/calls.cu"
echo '[values]' >simplest.case
while read -r name status check kind words; do
    [[ $name != only_* || $name == only_"$BACKEND"_* ]] || continue
    run "$status" "$LANEFUZZ" replay "$TARGETS/fft_calls" --target "$name" --backend "$BACKEND" simplest.case --json
    "$check" "$kind" "$words"
    if [[ $BACKEND == gpu ]]; then
        never_says 'FFTW stands in'
    elif [[ $status == 0 ]]; then
        warning unchecked 'cuFFT itself was not tested'
    fi
done <verdicts
