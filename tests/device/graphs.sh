#!/usr/bin/env bash
# A graph outlives its run, and on a GPU the driver's own graphs answer as lanefuzz's do.
source "$ROOT/tests/lib.sh"

for seed in 1 2 3; do
    printf '[values]\n[conditions]\nseed = %d\nserial_streams = %d\n' $seed $((seed == 2)) >$seed.case
done
run 0 "$LANEFUZZ" replay "$TARGETS/graphs" --target cached_graph --backend "$BACKEND" --jobs 1 ./*.case
says '3 passed'

[[ $BACKEND == gpu ]] || exit 0
run 0 "$LANEFUZZ" build -o nvidias "$ROOT/tests/device/graphs.cu" -- -DNVIDIAS_GRAPHS
for name in updates refused_changes memory_nodes rules_of_capture; do
    run 0 "$LANEFUZZ" replay ./nvidias 1.case --target $name --backend gpu --json
    warning 'unchecked' 'passes through'
done
