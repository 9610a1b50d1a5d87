#!/usr/bin/env bash
# On a GPU that another process keeps busy, the executor stands in, and the GPU still finds what only it shows.
source "$ROOT/tests/lib.sh"

"$LANEFUZZ" fuzz "$TARGETS/campaigns" --target neighbour -o neighbour --backend gpu --time 120s >neighbour.log 2>&1 &
neighbour=$!
trap 'kill "$neighbour"; wait "$neighbour" || true; rm -rf "$scratch"' EXIT
eventually grep -q 'runs/s' neighbour.log

run 1 "$LANEFUZZ" fuzz "$TARGETS/campaigns" --target needle_of_a_gpu -o out --backend gpu --seed 1 --time 8s
says '^checked [0-9,]+ runs \([0-9,]+ on a GPU, [0-9,]+ on the executor\)'
holds out/crashes/*.case '^k = 233333337$'
run 1 "$LANEFUZZ" status out --json
field gpu_runs '[1-9][0-9]*'
field executor_runs '[1-9][0-9]*'
