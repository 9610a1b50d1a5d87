#!/usr/bin/env bash
# Each target gets the verdict or the warning that stands over it, and one that passes gets no warning of a race.
source "$ROOT/tests/lib.sh"

list_verdicts "$ROOT/tests/executor/$1.cu"
while read -r name status check kind words; do
    run "$status" "$LANEFUZZ" replay "$TARGETS/$1" --target "$name" --backend cpu --condition seed=1 --json
    "$check" "$kind" "$words"
    [[ $kind != pass ]] || never_says '"kind": ?"(race|barrier-divergence)"'
done <verdicts
