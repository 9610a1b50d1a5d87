#!/usr/bin/env bash
# Each bug gets its kind and its words, and each fixed version passes under every pattern. $1 is 1 under the sanitizers.
source "$ROOT/tests/lib.sh"

mkdir fixed
seed=0
for pattern in random constant sorted sparse bounds; do
    for poison in ones zero; do
        printf '[values]\nbug = 0\nn = %d\n[conditions]\nseed = %d\npattern = %s\npoison = %s\n' \
            $((32 + 3 * seed)) $((seed += 1)) "$pattern" "$poison" >"fixed/$pattern-$poison.case"
    done
done

replay() {
    local status=$1 target=$2
    shift 2
    run "$status" "$LANEFUZZ" replay "$TARGETS/kinds" --target "$target" --backend "$BACKEND" --budget 100000 "$@"
}

while read -r target kind words; do
    replay 1 "$target" --set bug=1 --set n=34 --json
    verdict "$kind" "$words"
    replay 0 "$target" fixed
done <<'TABLE'
global_overrun                 out-of-bounds       read of 4 bytes, 0 bytes past the end of "in
shared_overrun                 out-of-bounds       shared "first
local_overrun                  out-of-bounds       local
constant_overrun               out-of-bounds       zeros
copy_overrun                   out-of-bounds       cudaMemcpy.*device.cuh
misaligned                     misaligned          room
use_after_free                 use-after-free      freed
launch_error                   launch-error        1025
race                           race                reverse_twice
overrun_behind_race            out-of-bounds       past the end
barrier_divergence             barrier-divergence  split_at_barrier
device_assert                  assert              threadIdx.x < limit
endless_kernel                 hang                count_down
input_modified                 input-modified      in\[1\] is -286331154, and was
unwritten_tail                 unwritten           the tail, from element 33 on
uninitialized_copied           uninitialized       staged
uninitialized_sum              uninitialized       accumulate
uninitialized_index            uninitialized       shift
uninitialized_maximum          uninitialized       peak
mismatch                       mismatch            5 of 34 elements.*every 8th element, from 1 to 33
launcher_asserts               assert              the launcher failed the assertion .!c.bug
launcher_exits                 assert              the launcher called exit\(0\).*host.cuh
launcher_throws                assert              the launcher aborted
launcher_exits_on_error        launch-error        copy
reference_overruns             reference-fault     0 bytes past the end of the host copy of "in.*host.cuh
reference_reads_before         reference-fault     4 bytes before the start of the host copy of "in
reference_writes_before        reference-fault     wrote 4 bytes before the start of the host copy of "out
reference_accumulates          reference-fault     had not written
reference_uses_device_pointer  reference-fault     a device pointer on the host
reference_reads_vectors        reference-fault     past the end of the host copy
launcher_spoils_stack          assert              at address 0x8( |$)
launcher_divides_by_zero       assert              SIGFPE
endless_reference              hang                host.cuh
endless_launches               hang                does not end
failed_check                   mismatch            the last of 34 is wrong
TABLE

if (($1)); then
    echo "skipped: launcher_spoils_heap, as AddressSanitizer replaces the allocator"
else
    replay 1 launcher_spoils_heap --set bug=1 --json
    verdict assert 'past the end of a heap block of 4096 bytes'
    replay 0 launcher_spoils_heap fixed
fi
