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

lanefuzz 1 fuzz -o out --stop-on-finding
says 'the executor takes over'
holds out/crashes/barrier-divergence-*.case '^split = 1$'

lanefuzz 1 triage out/crashes/*.case --runs 5 --time 1s --json
field cause barrier-divergence

target=beside_a_mismatch
printf '[values]\nsplit = 1\n' >mismatch.case
lanefuzz 0 minimize mismatch.case -o mismatch.case
says '^mismatch: '
holds mismatch.case '^split = 1$'
