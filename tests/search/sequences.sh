#!/usr/bin/env bash
# Campaigns find calls that fail only after others, and keep the fewest of those.
source "$ROOT/tests/lib.sh"

# finds TARGET EARLIER_COUNT
finds() {
    run 1 "$LANEFUZZ" fuzz "$TARGETS/wraps" --target "$1" -o "$1" --backend cpu --seed 1 --stop-on-finding --time 120s
    # A campaign that is ending minimizes only for some seconds.
    run 0 "$LANEFUZZ" minimize "$TARGETS/wraps" --target "$1" "$1"/crashes/*.case -o "$1.case" --backend cpu
    [[ $(grep -c '^\[earlier\.[0-9]*\.values]' "$1.case") == "$2" ]] || fail "it needs $2 earlier calls"
    run 1 "$LANEFUZZ" replay "$TARGETS/wraps" --target "$1" "$1.case" --backend cpu
}

finds plan_by_half_a_key 1
says 'values +rows=11 cols=47'
says 'after +rows=11 cols=1$'

finds stale_workspace 2
says 'values +n=41'
says 'after +n=42$'
