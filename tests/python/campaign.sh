#!/usr/bin/env bash
# A campaign on a Python file goes on after the interpreter has crashed, and minimizes choices, views and configurations.
source "$ROOT/tests/python/lib.sh"
file=$here/campaign_targets.py

# A job that never gets through its import.
stops_while_importing() {
    cat >slow.py <<END
import os, time, lanefuzz as lf
if "LANEFUZZ_JOB" in os.environ:
    os.makedirs("$PWD/sleeping", exist_ok=True)
    time.sleep(600)
target = lf.target(lambda: None)
END
    "$LANEFUZZ" fuzz slow.py -o out --backend "$BACKEND" --time 200s >fuzz.log 2>&1 &
    eventually test -e sleeping
    sleep 8 # a job may be silent for 5 s
    kill -TERM $!
    run 2 wait $!
    if [[ $BACKEND == gpu ]]; then
        holds fuzz.log 'still starting its target'
    else
        holds fuzz.log 'nothing was checked'
    fi
}
(mkdir slow && cd slow && stops_while_importing) &
slow=$!

has_both_findings() {
    compgen -G 'out/crashes/assert-*' && compgen -G 'out/crashes/mismatch-*'
}

"$LANEFUZZ" fuzz "$file::two_bugs" -o out --backend "$BACKEND" --seed 1 --accept strided-views --time 200s >fuzz.log 2>&1 &
eventually has_both_findings
kill -INT $!
wait $! && fail "the campaign has exited with 0"
cat fuzz.log
holds fuzz.log '^assert: the launcher crashed with SIGSEGV'
holds fuzz.log '^  values  n=40 dtype=float32'
holds fuzz.log '^  values  n=2 dtype=bfloat16 copy_kernel.config=1'
holds fuzz.log 'fails only when "x" is a view of every other element'
holds out/crashes/mismatch-*.case '^dtype = bfloat16$'

run 1 "$LANEFUZZ" replay "$file" out/crashes --backend "$BACKEND"
says '2 cases .* 2 failed'
run 1 "$LANEFUZZ" status out
says 'coverage  [1-9][0-9]* of [1-9]'
holds out/nodes/*/edge-lines.json campaign_targets.py

for target in late_mismatch late_overrun; do
    run 1 "$LANEFUZZ" fuzz "$file::$target" -o $target --backend "$BACKEND" --seed 1 --stop-on-finding --time 200s
done
holds late_mismatch/unconfirmed/mismatch-*.case '1 of [0-9]+ elements of "result"'
holds late_overrun/unconfirmed/out-of-bounds-*.case '0 bytes past the end of memory from PyTorch'
wait $slow
