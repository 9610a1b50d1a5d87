#!/usr/bin/env bash
# The demo's bugs are found and minimized, and their crash files pass on the fixed forms.
source "$ROOT/tests/lib.sh"

# finds NAME SOURCE_LINE
finds() {
    fuzz_until out-of-bounds "$1" "$TARGETS/$1" --backend "$BACKEND" --time 60s --seed 1
    says "^out-of-bounds: read of 4 bytes"
    says "[0-9]+ \| .*$2"
    crashes=("$1"/crashes/out-of-bounds-*.case)
    run 1 "$LANEFUZZ" replay "$TARGETS/$1" "${crashes[0]}" --backend "$BACKEND"
    run 1 "$LANEFUZZ" replay "$TARGETS/$1" "${crashes[0]}" --backend cpu
    run 0 "$LANEFUZZ" replay "$TARGETS/$1-fixed" "${crashes[0]}" --backend "$BACKEND"
    run 0 "$LANEFUZZ" fuzz "$TARGETS/$1-fixed" -o "$1-fixed" --backend "$BACKEND" --time 2s --seed 1
}

finds interpolate 'right \* pixel\['
finds window 'tapered\[i\] = samples\[i\]'
for value in 'size = 1' 'channels = 1' 'block.x = 2'; do
    holds "${crashes[0]}" "^$value\$"
done
