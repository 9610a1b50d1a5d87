#!/usr/bin/env bash
# Kernels without PTX are checked from inside, on a GPU.
source "$ROOT/tests/lib.sh"

list_verdicts "$ROOT/tests/libraries/machine_code.cu"
echo '[values]' >simplest.case
while read -r name status check kind words; do
    run "$status" "$LANEFUZZ" replay "$TARGETS/machine_code" --target "$name" --backend gpu simplest.case --json
    "$check" "$kind" "$words"
done <verdicts
