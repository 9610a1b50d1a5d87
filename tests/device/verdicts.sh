#!/usr/bin/env bash
# Replays each target of $1.cu, and looks for the verdict written over it.
source "$ROOT/tests/lib.sh"

list_verdicts "$ROOT/tests/device/$1.cu"
echo '[values]' >simplest.case
while read -r name status check kind words; do
    run "$status" "$LANEFUZZ" replay "$TARGETS/$1" simplest.case --target "$name" --backend "$BACKEND" --json
    "$check" "$kind" "$words"
done <verdicts
