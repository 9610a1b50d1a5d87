#!/usr/bin/env bash
# Under `lanefuzz run` a program keeps its streams, its exit code and its children.
source "$ROOT/tests/programs/lib.sh"
mkdir temporary
export TMPDIR=$PWD/temporary
checked=("$LANEFUZZ" run --backend cpu)

status=0
echo hello | "${checked[@]}" "$built/scenes" leak 5 >stdout 2>stderr || status=$?
[[ $status == 5 && $(<stdout) == hello ]] || fail "the program gave $status and: $(<stdout)"
holds stderr '^warning: leak: 1 allocation from cudaMalloc, of 20 bytes'
holds stderr "scenes.cu:$(line_of 'the allocation')"
run 1 "${checked[@]}" --warnings-as-errors -- "$built/scenes" leak 0

check 143 scenes die 15
warning unchecked "did not exit in the ordinary way"

# shellcheck disable=SC2016 # The inner shell expands it.
run 1 "${checked[@]}" -- bash -c 'cd /; "$0" overrun 8 8; "$0" overrun 8 9; "$0" race; true' "$built/scenes"
holds stderr '^out-of-bounds: write of 4 bytes'
holds stderr '^race: '
holds stderr 'in the child process scenes'
holds stderr '2 findings and 1 warning in 4 launches of 3 processes'

check 2 scenes no_cuda
verdict error "made no CUDA call"
run 2 "${checked[@]}" -- "$built/scenes-stripped" no_cuda
says "kernels of scenes-stripped are hidden"
says "-cudart shared"
run 2 "${checked[@]}" -- ./missing
says "cannot run ./missing"
run 2 "${checked[@]}"
says "name a program"
[[ -z $(ls temporary) ]] || fail "files were left behind"
