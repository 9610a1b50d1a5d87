#!/usr/bin/env bash
# A campaign says how much it checked, and is not clean when it checked nothing or got stuck. See changing.cu.
source "$ROOT/tests/lib.sh"

fuzz() {
    run "$1" timeout 100 "$LANEFUZZ" fuzz "$TARGETS/changing" --target "$2" -o "$2" --backend cpu --seed 1 "${@:3}"
}
has_left_out_both() {
    "$LANEFUZZ" status partly_unsupported 2>&1 | grep -Eq ' [1-9][0-9,]* \(.*for races.* discarded.* unsupported'
}

# It mostly sleeps, so it runs beside the others. The budget puts a hang's verdict beyond the overtime.
(mkdir stuck && cd stuck && fuzz 2 sleeps --time 4s --budget 1000000000 && says 'got stuck in a job') &
stuck=$!

"$LANEFUZZ" fuzz "$TARGETS/changing" --target partly_unsupported -o partly_unsupported --backend cpu >log 2>&1 &
eventually has_left_out_both
kill -TERM $!
run 0 wait $!
holds log '^warning: unchecked: inputs were left out: .*cudaDeviceCanAccessPeer'
checked='[0-9,]+ runs, [0-9,]+ \([0-9.]+%\) also for races; left out: [0-9,]+ discarded by the target, [0-9,]+ unsupported'
holds log "^checked $checked"
run 0 "$LANEFUZZ" status partly_unsupported --json
field unsupported '[1-9][0-9]*'
field race_checked '[1-9][0-9]*'
field unsupported_reasons.0 '.*cudaDeviceCanAccessPeer.*'
field problem null
run 0 "$LANEFUZZ" report partly_unsupported -o page.html
holds page.html "Checked $checked"
holds page.html 'Unsupported: .*cudaDeviceCanAccessPeer'

# Without --time, it gives up by itself.
fuzz 2 unsupported
says 'nothing was checked: .*cudaDeviceCanAccessPeer'
run 0 "$LANEFUZZ" status unsupported --json
field problem 'nothing was checked.*'

fuzz 2 idle --time 0.5s
says 'nothing was checked: the target always returned'

wait $stuck
ls stuck/sleeps/nodes/local/suspects/*.case
