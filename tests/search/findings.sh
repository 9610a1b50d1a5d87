#!/usr/bin/env bash
# What a campaign makes of each way to fail.
source "$ROOT/tests/lib.sh"

fuzz() {
    run "$1" "$LANEFUZZ" fuzz "$TARGETS/campaigns" --target "$2" -o "$2" --backend "$BACKEND" --seed 1 "${@:3}"
}

# Each session ends at a finding that the ones before had not stored.
for _ in 1 2 3; do
    fuzz 1 three_bugs --stop-on-finding --time 60s
done
crashes=(three_bugs/crashes/*.case)
[[ ${#crashes[@]} == 3 ]] || fail "three bugs gave ${#crashes[@]} crash files"
run 1 "$LANEFUZZ" status three_bugs --json
field findings 3

fuzz 1 needle --stop-on-finding --time 60s
holds needle/crashes/*.case '^m = 307211$'
run 1 "$LANEFUZZ" replay "$TARGETS/campaigns" --target needle needle/crashes --backend "$BACKEND"

fuzz 1 silent_race --stop-on-finding --time 60s
holds silent_race/crashes/race-*.case '^n = 2$'
[[ -e $(echo silent_race/first-seen/race-*.case) ]] || fail "the input as first seen is missing"

fuzz 2 draws_twice --time 60s
says '"n" is drawn twice'

# The rest restart workers often, which takes long on a GPU.
[[ $BACKEND == cpu ]] || exit 0

fuzz 1 after_a_larger_input --stop-on-finding --time 60s
holds after_a_larger_input/crashes/*.case '^\[earlier\.1\.values]$'
run 1 "$LANEFUZZ" replay "$TARGETS/campaigns" --target after_a_larger_input after_a_larger_input/crashes \
    --backend cpu

fuzz 1 never_again --stop-on-finding --time 60s
says 'did not fail again'
[[ -e $(echo never_again/unconfirmed/mismatch-*.case) ]] || fail "the unconfirmed case is missing"

fuzz 0 killed_now_and_then --time 2s
says 'a worker died, .* no finding'

fuzz 2 discards_all --time 1s
says 'nothing was checked: the target discarded every input'
