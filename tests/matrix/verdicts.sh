#!/usr/bin/env bash
# Correct products give their results. Each bug gets its kind, and words that say what is missing.
source "$ROOT/tests/lib.sh"

# replay STATUS PROGRAM TARGET OPTION...
replay() {
    run "$1" "$LANEFUZZ" replay "$TARGETS/matrix-$2" --target "$3" --backend "$BACKEND" --json "${@:4}"
}

for target in warpgroup warp truncated; do
    replay 0 hopper $target --set bug=0
    verdict pass
done
replay 1 hopper warp --set bug=1
verdict misaligned '"a'
replay 1 hopper warp --set bug=2
verdict out-of-bounds 'past the end of shared .*"a'
# Hardware may hang at some of the other bugs.
[[ $BACKEND == cpu ]] || exit 0

while read -r program target; do
    printf '[values]\n' >simplest.case
    replay 0 "$program" "$target" simplest.case
    verdict pass
    ! fields | grep ^warnings || fail "$target gets a warning"
done <<'TABLE'
hopper    warpgroup
hopper    staged
blackwell tensor_memory
blackwell conversions
blackwell floats
scaled    scaled
TABLE

while read -r program target bug kind words; do
    replay 1 "$program" "$target" --set bug="$bug"
    verdict "$kind" "$words"
done <<'TABLE'
hopper    warpgroup     1  race                read of an accumulator .* in flight: wgmma.wait_group 0 must
hopper    warpgroup     2  race                wgmma.commit_group and wgmma.wait_group 0 must
hopper    warpgroup     3  race                wgmma.wait_group 0 must
hopper    warpgroup     4  race                write of a register of matrix A
hopper    warpgroup     5  race                first wgmma of a warp needs a wgmma.fence
hopper    warpgroup     6  race                no wgmma.fence between
hopper    warpgroup     7  race                fence.proxy.async is missing
hopper    warpgroup     8  race                "b.*a wgmma may still be in flight
hopper    warpgroup     9  out-of-bounds       past the end of shared .*"b
hopper    warpgroup     10 barrier-divergence  warp 3 of the block has exited
hopper    warpgroup     11 hang                some never come
hopper    warp          3  barrier-divergence  the same pointer
hopper    warp          4  barrier-divergence  lane 31 has exited
hopper    warp          5  race                another warp of its block
hopper    truncated     1  mismatch            out
blackwell tensor_memory 1  race                tensor memory.*tcgen05.commit
blackwell tensor_memory 2  race                tensor memory.*tcgen05.wait::st
blackwell tensor_memory 3  out-of-bounds       lanes 0 to 31 of tensor memory, and can reach only
blackwell tensor_memory 4  out-of-bounds       column 32 of tensor memory
blackwell tensor_memory 5  assert              96 columns
blackwell tensor_memory 6  assert              tcgen05.dealloc
blackwell tensor_memory 7  assert              instruction descriptor
TABLE
