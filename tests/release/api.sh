#!/usr/bin/env bash
# Every public name of the release's header works as it did, in each language. See api.h.
source "$ROOT/tests/release/lib.sh"

# replay STATUS NAME=VALUE
replay() {
    run "$1" "$LANEFUZZ" replay target --target "$language" --set "$2" --backend "$BACKEND" --json
}

for language in c cpp cuda; do
    replay 0 wrong=0
    replay 0 power=2
    warning unchecked 'no reference'
    replay 2 multiple=6
    verdict discarded
done

language=c
replay 1 wrong=1
verdict mismatch 'out\[0\] is 22'
for wrong in 2 3 4; do
    replay 1 wrong=$wrong
    verdict mismatch buffer=out
done
replay 1 wrong=5
verdict mismatch buffer=both
