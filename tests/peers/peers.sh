#!/usr/bin/env bash
# The executor poses as several devices, each with its own memory, variables and default stream.
source "$ROOT/tests/programs/lib.sh"

check 0 peers waited
holds printed '^devices 1 current 0 last 0 can 0 sum 20$'

options=(--device-count 3)
for scene in waited event copy; do
    check 0 peers $scene
    holds printed '^devices 3 current 0 last 2 can [01] sum 40$'
    never_says 'failed-call|leak|unchecked'
done

while read -r scene kind pattern; do
    check 1 peers "$scene"
    verdict "$kind" "$pattern"
done <<'END'
no_access out-of-bounds read of 4 bytes at byte 0 of .* on device 2, to which device 0 has no peer access
disabled out-of-bounds no peer access
wrong_wait race fill was launched on the default stream of device 2
early_copy race function=cudaMemcpyPeerAsync
wrong_stream launch-error add is launched on device 0, into a stream of device 2
END
check 2 peers graph
field error '.*cannot run cudaGraphLaunch once several devices are in use'

run 2 "$LANEFUZZ" run --device-count 2 --backend gpu -- "$built/peers" waited
holds stderr 'needs --backend cpu'
run 2 "$LANEFUZZ" run --device-count 9 -- "$built/peers" waited
holds stderr 'from 1 to 8'

run 1 "$LANEFUZZ" fuzz "$TARGETS/peers" -o out --device-count 2 --seed 1 --time 120s --stop-on-finding
holds stdout '"in" .* on device 0, to which device 1 has no peer access'
holds stdout '^  values  n=11'
holds stdout '^  replay .* --device-count 2'

# Each run starts on the first device, and without peer access.
for n in 12 14 5; do
    printf '[values]\nn = %s\n' $n >"n$n.case"
done
run 0 "$LANEFUZZ" replay "$TARGETS/peers" n12.case n14.case n5.case --jobs 1 --device-count 2
never_says warning
