#!/usr/bin/env bash
# A campaign finds an error that the quick comparison lets through, and files none that rounding explains.
source "$ROOT/tests/lib.sh"

fuzz() {
    run "$1" "$LANEFUZZ" fuzz "$TARGETS/rounding" --target "$2" --backend "$BACKEND" -o "$2" --seed 1 "${@:3}"
}

fuzz 1 small_beside_large --time 120s --stop-on-finding
says '^ *(found +)?mismatch'
# Each session goes on from the last, so a busy machine gets more time.
for seconds in 1 5 20; do
    fuzz 0 correct_rotary --time "${seconds}s"
    ! grep -q imprecise stdout || break
done
says 'imprecise'
never_says 'warning.*unchecked'
