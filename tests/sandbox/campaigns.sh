#!/usr/bin/env bash
# A campaign reports host code that blocks, outlasts a target's leaks, and leaves none of its children behind.
source "$ROOT/tests/lib.sh"

export NOTES=$PWD/notes

fuzz() {
    rm -f notes
    run "$1" "$LANEFUZZ" fuzz "$TARGETS/endings" --target "$2" -o "$2" --backend cpu --budget 1000000 "${@:3}"
}

fuzz 1 blocks_on_some --stop-on-finding
says '^hang: '
says 'stopped in block'

has_ended() {
    [[ ! -e /proc/$1 ]] || grep -qs '^State:.Z' "/proc/$1/status"
}

fuzz 0 starts_children --time 0.3s
[[ -s notes ]] || fail "no child was started"
while read -r grandchild child; do
    eventually has_ended "$grandchild"
    eventually has_ended "$child"
done <notes

# One process would have failed before its 48th run.
has_replaced_workers() {
    "$LANEFUZZ" status leaks_memory --json 2>/dev/null | grep -E '"runs": ([0-9]{3,}|[5-9][0-9])' >/dev/null
}

"$LANEFUZZ" fuzz "$TARGETS/endings" --target leaks_memory -o leaks_memory --backend cpu >stdout 2>stderr &
campaign=$!
eventually has_replaced_workers
kill "$campaign"
wait "$campaign" || fail "a target that only leaks gives exit status $?"
says 'replaced for holding on to much memory'

ulimit -n 1024
fuzz 0 leaks_files --time 0.5s
