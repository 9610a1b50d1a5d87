#!/usr/bin/env bash
# A whole program's placeholders are searched and minimized, and its cases replay.
source "$ROOT/tests/programs/lib.sh"
program=$built/scenes

run 1 "$LANEFUZZ" fuzz -o out --backend "$BACKEND" --seed 1 --time 120s --stop-on-finding -- \
    "$program" overrun '{n:1..40}' '{filled:1,30,1000}'
holds stdout '^  values  n=1 filled=30'
holds stdout "^  replay  lanefuzz replay out/crashes/.* -- .*scenes overrun '\{n:1..40\}'"
run 1 "$LANEFUZZ" replay out/crashes --backend "$BACKEND" --json -- "$program" overrun '{n}' '{filled}'
verdict out-of-bounds
run 0 "$LANEFUZZ" replay out/crashes --backend "$BACKEND" -- "$program" overrun '{filled}{n}' '{filled}'

if [[ $BACKEND == gpu ]]; then
    # One process runs many inputs, and each starts afresh. Where one does not, that is no finding.
    for is_seen in 1 0; do
        rm -f processes
        run 0 "$LANEFUZZ" fuzz -o fresh$is_seen --backend gpu --jobs 1 --time 6s -- "$program" fresh_start '{n:1..999}' $is_seen
        never_says 'reproduce|intermittent'
    done
    (($(cut -d' ' -f1 processes | sort | uniq -c | sort -n | awk 'END { print $1 }') > 2)) || fail "no process was used again"
    [[ $(cut -d' ' -f2 processes | sort -u | wc -l) == 1 ]] || fail "rand has not started afresh"
    exit
fi

run 0 "$LANEFUZZ" report out -o report.html
holds report.html 'scenes\.cu'
run 1 "$LANEFUZZ" status out
says 'coverage  [1-9][0-9]* of [1-9]'

self_check=("$program" self_check '{n:1..60}' '{block:32,64,128}')
run 1 "$LANEFUZZ" fuzz -o checked --backend cpu --seed 1 --time 120s --stop-on-finding --mismatch-if FAILED -- "${self_check[@]}"
holds stdout '^mismatch: the program printed "FAILED"'
holds stdout '^  values  n=21 block=64'
run 1 "$LANEFUZZ" replay checked/program-target checked/crashes --backend cpu --json
verdict mismatch
run 0 "$LANEFUZZ" replay checked/crashes --backend cpu -- "${self_check[@]}"

printf '[values]\nn = 50\nblock = 64\n' >large.case
run 0 "$LANEFUZZ" minimize large.case -o small.case --backend cpu --mismatch-if FAILED -- "${self_check[@]}"
says 'n=21 block=64'

run 1 "$LANEFUZZ" replay --set n=99 --backend cpu --json -- "$program" self_check '{n}' 32
verdict assert "exited with code 3"
run 2 "$LANEFUZZ" replay --set n=99 --backend cpu --exit-discards -- "$program" self_check '{n}' 32
run 2 "$LANEFUZZ" fuzz -o idle --backend cpu --time 1s -- "$program" no_cuda '{n:1..9}'
