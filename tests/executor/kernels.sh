#!/usr/bin/env bash
# Correct kernels give their results under several schedules. On the executor, each bug gets its kind and words.
source "$ROOT/tests/lib.sh"
target=$TARGETS/$1

schedules=(0 1 2 3 4 5)
[[ $BACKEND == cpu ]] || schedules=(0 1)
mkdir correct
while read -r name; do
    [[ $name != children || $1 == *-debug ]] || continue
    for schedule in "${schedules[@]}"; do
        printf '[case]\ntarget = %s\n[values]\n[conditions]\nschedule = %d\n' "$name" "$schedule" \
            >"correct/$name-$schedule.case"
    done
done < <(sed -n 's/^LF_TARGET(\(.*\))/\1/p' "$ROOT"/tests/executor/*.cuh)

replay() {
    run "$1" "$LANEFUZZ" replay "$target" --backend "$BACKEND" --budget 100000 --jobs 1 "${@:2}"
}

replay 0 correct
says '<text\| 1\.50\|-7 \|10000000000\|z\|%>'
[[ $BACKEND == cpu ]] || exit 0
says 'warning: race: .*"sizes".* leaves the value as it is'

# A GPU has no room for the workers of all these targets at once.
"$LANEFUZZ" replay "$target" --backend cpu --jobs 1 correct/*-0.case >/dev/null 2>&1 &
while kill -0 $! 2>/dev/null; do
    (($(pgrep -c -P $!) <= 2)) || fail "replay keeps the workers of targets that it is done with"
done
wait $!

while read -r name kind words; do
    replay 1 --target "$name" --set bug=1 --json
    verdict "$kind" "$words"
    never_says '"file": ?"[^"]*\.hpp"'
done <<'TABLE'
volatile_lanes      race                another lane of its warp
half_warps          race                another lane of its warp
write_after_reads   race                another warp of its block
neighbouring_bytes  race                another block
lock                race                count
fence_scope         race                another block
atomic_scope        race                another block
early_count         race                count
named_barrier       race                another warp of its block
two_streams         race                a kernel on another stream
memset_on_stream    race                cudaMemsetAsync
dynamic_shared      out-of-bounds       dynamic shared memory
stack_blocks        out-of-bounds       past the end of a block from alloca
layered_surface     out-of-bounds       x is -4 in a surface
cluster_ring        launch-error        grid.x is 5, which is no multiple
freed_block         use-after-free      malloc
mask_too_wide       barrier-divergence  names lane 8
mask_too_narrow     barrier-divergence  lane 7 .* leaves it out
absent_lane         uninitialized       reads lane 8
pending_copy        race                a cp.async may still be in flight
unset_register      uninitialized       sum_from_unset
flag_never_set      hang                wait_for_flag
counted_fences      hang                fence_and_report
barrier_too_large   hang                waits for 96 threads
TABLE
