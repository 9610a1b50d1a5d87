#!/usr/bin/env bash
# What a target has not accepted is listed with a case that replays, and never changes the exit code.
source "$ROOT/tests/lib.sh"

fuzz() {
    run "$1" "$LANEFUZZ" fuzz "$TARGETS/items" --target "$2" --backend "$BACKEND" -o "$2" --seed 1 \
        --budget 100000 --warnings-as-errors "${@:3}"
}

# A campaign goes on from where the last has stopped, so a slow machine gets more time.
fuzz_until_listed() {
    for _ in {1..20}; do
        fuzz 0 "$1" --time 0.3s
        ! grep -Eq -- "$2" stdout || return 0
    done
    fail "$1 never lists /$2/"
}

while read -r target kind words; do
    fuzz_until_listed "$target" "^- $words$"
    run 1 "$LANEFUZZ" replay "$TARGETS/items" "$(grep -A2 -Em1 -- "^- $words$" stdout | grep -o '[^ ]*\.case')" \
        --backend "$BACKEND" --budget 100000 --json
    verdict "$kind"
done <<'TABLE'
wide_copy          misaligned  needs "out" aligned to 16 bytes \(offset-views\)
masked_softmax     mismatch    needs "x" free of -infinity \(special-values\)
half_norm          mismatch    needs "x" well below 2\^[0-9]+ in magnitude \(large-values\)
wrong_stream       race        needs to be called on the default stream \(side-stream\)
keeps_state        mismatch    needs "x" free of NaN \(special-values\)
endless_iteration  hang        needs "x" free of [-A-Za-z ]+ \(special-values\)
TABLE

run 2 "$LANEFUZZ" replay "$TARGETS/items" wide_copy --backend "$BACKEND"
says 'holds no \*.case file'
run 0 "$LANEFUZZ" status wide_copy
says '^- needs "out" aligned to 16 bytes'
run 0 "$LANEFUZZ" status wide_copy --json
field findings 0
field assumptions.0.item offset-views
field assumptions.0.kind misaligned
field assumptions.0.assumption 'needs .*out.* aligned to 16 bytes'
field assumptions.0.path 'wide_copy/assumptions/.*\.case'
run 0 "$LANEFUZZ" report wide_copy -o page.html --backend "$BACKEND"
holds page.html '<h3>needs &[^ ]*;out&[^ ]*; aligned to 16 bytes'

# Once it is accepted it is a finding, which stays one without the flag.
fuzz 1 wide_copy --accept offset-views --time 1s
never_says '^assumptions'
fuzz 1 wide_copy --time 0.2s
says '^still open'

fuzz 0 keeps_state --accept side-stream --time 0.2s
says 'side-stream is accepted, but could not be tried: the target never calls lf_stream'
