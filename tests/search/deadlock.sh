#!/usr/bin/env bash
# A kernel that deadlocks a GPU gets its verdict from the executor. See deadlock.cu.
source "$ROOT/tests/lib.sh"

lanefuzz() {
    run "$1" timeout 60 "$LANEFUZZ" "$2" "$TARGETS/deadlock" "${@:3}" --backend gpu --target "$target"
}

target=behind_a_race
lanefuzz 1 replay --set n=1 --json
verdict race
# It ends before the job counts as stuck.
lanefuzz 1 fuzz -o short --time 0.3s
says '^race: '

target=divergence
lanefuzz 0 replay --set split=0
lanefuzz 1 replay --set split=3 --json
verdict barrier-divergence

# The verifier may find the bug before the job is seen to be stuck, so wait for both.
"$LANEFUZZ" fuzz "$TARGETS/deadlock" -o out --backend gpu --target $target --time 2m >stdout 2>stderr &
campaign=$!
eventually grep -q 'the executor takes over' stderr
eventually compgen -G 'out/crashes/barrier-divergence-*.case'
kill "$campaign"
wait "$campaign" || status=$?
[[ ${status:-0} == 1 ]] || fail "the campaign gives exit status ${status:-0}"
holds out/crashes/barrier-divergence-*.case '^split = 1$'

lanefuzz 1 triage out/crashes/*.case --runs 5 --time 1s --json
field cause barrier-divergence

target=beside_a_mismatch
printf '[values]\nsplit = 1\n' >mismatch.case
lanefuzz 0 minimize mismatch.case -o mismatch.case
says '^mismatch: '
holds mismatch.case '^split = 1$'
