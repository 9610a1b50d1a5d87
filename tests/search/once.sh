#!/usr/bin/env bash
# A failure that a job sees only once is kept, with its own input and its own buffers.
source "$ROOT/tests/lib.sh"

for target in wrong_once overrun_once temporary_overrun_once temporary_freed_once; do
    run 1 env "${BACKEND^^}_SIZE_FILE=$PWD/$target.size" "$LANEFUZZ" fuzz "$TARGETS/campaigns" --target $target \
        -o $target --backend "$BACKEND" --jobs 1 --seed 1 --stop-on-finding --time 60s
    holds $target/unconfirmed/*.case "^n = $(<$target.size)\$"
done
holds wrong_once/unconfirmed/mismatch-*.case '^kind = mismatch$'
holds overrun_once/unconfirmed/out-of-bounds-*.case "past the end of \"out\" \($(<overrun_once.size) ints?\)"
holds temporary_overrun_once/unconfirmed/out-of-bounds-*.case \
    "past the end of memory from cudaMallocAsync \($((4 * $(<temporary_overrun_once.size))) bytes\)"
holds temporary_freed_once/unconfirmed/use-after-free-*.case 'which has been freed'
