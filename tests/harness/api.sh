#!/usr/bin/env bash
# The API's calls do what the header says, and each misuse is named.
source "$ROOT/tests/lib.sh"

# replay STATUS TARGET NAME=VALUE...
replay() {
    local status=$1 target=$2
    shift 2
    run "$status" "$LANEFUZZ" replay "$TARGETS/api" --backend "$BACKEND" --target "$target" "${@/#/--set=}" --json
}

run 2 "$TARGETS/api"
says 'lanefuzz fuzz .*/api'
run 2 "$LANEFUZZ" replay "$TARGETS/api" --backend "$BACKEND" --set any=0
says 'among: draws, inout_upload, '
replay 2 drafts any=0
says 'no target "drafts"'

replay 0 draws unknown=1
says '^drew 0 3 4 12 0.5 block 1,1,1 grid 3,1,1$'
warning unused-value 'never draws "unknown"'
replay 0 draws any=-5 size=33 power=64 multiple=96 real=2 block.x=16 block.y=4 grid.extra_x=8 grid.extra_y=1
says '^drew -5 33 64 96 2 block 16,4,1 grid 11,2,1$'
replay 2 draws block.x=16 block.y=5
says 'block.y = 5 is out of range: .* from 1 to 4'
replay 2 draws size=3.5
says 'size = 3.5 is out of range'
replay 2 draws any=5
says 'lf_assume\(any != 5\)'

replay 0 launch threads=8
replay 0 launch threads=7 ignored=1
replay 1 launch threads=7
verdict unwritten
replay 1 launch threads=9
verdict out-of-bounds

replay 0 tolerance abs=1
replay 1 tolerance abs=0.99
verdict mismatch

for target in input_upload inout_upload; do
    replay 0 "$target" upload=1
    replay 2 "$target" upload=0
    says 'call lf_upload'
done
replay 0 reference_first threads=8
replay 1 reference_first threads=7
verdict mismatch

replay 1 refusal odd=1
verdict assert
run 2 "$LANEFUZZ" replay "$TARGETS/api" --backend "$BACKEND" --target refusal --set odd=1 --exit-discards
says 'discard.*called exit\(1\)'

way=0
while read -r words; do
    replay 2 misuse way=$((way++))
    says "$words"
done <<'TABLE'
"way" is drawn twice
nothing is a power of two from 5 to 7
"block" has the rank 4
is longer than 47 bytes
two buffers are named "in"
"out" has -1 elements
lf_upload was given a pointer into no buffer
lf_upload was given the host copy of "in"
no int lies in its range
8 elements of "in", which has 7
must be 0 or more
decrement
TABLE
