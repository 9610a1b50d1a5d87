#!/usr/bin/env bash
# `lanefuzz run` finds what a program's kernels do wrong, however the program was linked.
source "$ROOT/tests/programs/lib.sh"

for program in scenes scenes-shared; do
    check 1 $program overrun 8 9
    verdict out-of-bounds "line=$(line_of 'the overrun') .*allocated in allocate, scenes.cu:$(line_of 'the allocation')"
    holds stdout "is called from scenes.cu:$(line_of 'the inlined call')"
    lacks printed first
done
check 0 scenes-shared threads 4
verdict pass
field launches 4
[[ $(grep -c '^first 7$' printed) == 4 ]] || fail "a thread's result is missing"

check 1 scenes after_free
verdict use-after-free "freed in after_free, scenes.cu:$(line_of 'the free')"

check 0 scenes many 20000 3
holds printed '^total 60000$'
never_says leak
for count in 20000 300; do # the last row is on the device, and pinned
    check 1 scenes many $count 4
    verdict out-of-bounds "0 bytes past the end of memory from cuda(Malloc|HostAlloc) \(12 bytes\)"
done

check 1 scenes plugin 8 9
verdict out-of-bounds function=clear
field launches 2

check 0 scenes ask_too_much
warning unchecked "refused memory"

check 2 scenes share
holds stdout "cannot run cudaIpcGetMemHandle for memory with bounds"

check 1 scenes follow_pointer
verdict assert "which is on the device"

check 1 scenes race
verdict race tile
check 1 scenes unwritten 5
verdict uninitialized "at byte 16 .*another poison"
check 0 scenes unwritten 4
warning uninitialized

if [[ $BACKEND == cpu ]]; then
    check 1 scenes early_read
    verdict race "the host reads byte 0"
    check 2 scenes latch 1
    holds stdout "which waits for the host"
    check 1 scenes latch 0
    verdict hang
    exit
fi
field full_checks false
field repeated_launches 2
check 0 system_atomics
holds printed '^lost 0$'
warning unchecked cudaMallocManaged
# A stripped runtime is seen where it calls the driver.
check 0 scenes-stripped overrun 8 8
field launches 1
holds printed '^first 7$'
check 1 scenes-stripped overrun 8 9
verdict out-of-bounds "line=$(line_of 'the overrun')"
