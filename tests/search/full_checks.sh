#!/usr/bin/env bash
# Jobs that give a share of their own runs the full checks.
source "$ROOT/tests/lib.sh"

fuzz() {
    run "$1" "$LANEFUZZ" fuzz "$TARGETS/campaigns" --target "$2" -o "$3" --seed 1 "${@:4}"
}

fuzz 0 no_bug all --full-checks 100 --time 1s
run 0 "$LANEFUZZ" status all --json
field race_checked "$(fields | sed -n 's/^runs=//p')"

# By default on the executor too, for a share that their time allows.
fuzz 0 no_bug usual --backend cpu --time 1s
run 0 "$LANEFUZZ" status usual --json
(($(fields | sed -n 's/^race_checked=//p') * 10 > $(fields | sed -n 's/^runs=//p'))) || fail 'few runs had the full checks'

# Each session ends at a finding that the one before had not stored.
for _ in 1 2; do
    fuzz 1 overrun_behind_race both --full-checks 100 --stop-on-finding --time 60s
done
holds both/crashes/race-*.case '^kind = race$'
holds both/crashes/out-of-bounds-*.case '^n = 233333337$'

fuzz 2 no_bug refused --full-checks 25 --backend gpu
says 'searches on the executor'
