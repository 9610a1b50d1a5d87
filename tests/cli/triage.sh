#!/usr/bin/env bash
# Triage names the cause of each kind of failure that comes and goes.
source "$ROOT/tests/lib.sh"

# triage PROGRAM[:TARGET] CAUSE VALUE...
triage() {
    printf '%s\n' '[case]' "target = ${1#*:}" '[values]' "${@:3}" >given.case
    run 1 "$LANEFUZZ" triage "$TARGETS/${1%:*}" given.case --backend "$BACKEND" --runs 10 --time 1s --json
    field cause "$2"
}

triage interpolate overrun width=2 height=2 side=1 left=0.5 top=1.5
[[ $BACKEND == cpu ]] || field matters.0 neighbours
triage bundled-cases:transpose_tile_reuse race rows=1 cols=2 batch=2
triage bundled-cases:attention_tile_tail uninitialized queries=1 keys=1
field explanation '.*shared.*'
triage bundled-cases:pyramid_event_wait stream-order n=1 levels=2
triage upscale build-variant radius=1 store=0
triage stateful earlier-input n=1
field verdict.failures 0
steady=$(echo ./*.steady.case)
run 0 "$LANEFUZZ" minimize "$TARGETS/stateful" "$steady" -o small.case --backend cpu
says '^  after   n=33$'
run 1 "$LANEFUZZ" replay "$TARGETS/stateful" small.case --backend "$BACKEND"

# What one case leaves in the process does not fail the next.
printf '[values]\nn = 500\n' >1.case
printf '[values]\nn = 1\n' >2.case
run 0 "$LANEFUZZ" replay "$TARGETS/stateful" 1.case 2.case --jobs 1 --backend "$BACKEND"
