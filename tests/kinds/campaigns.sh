#!/usr/bin/env bash
# No bug ends a campaign, or hides another.
source "$ROOT/tests/lib.sh"

# fuzz_until TARGET KIND...: leaves a crash file of each kind, and no other.
fuzz_until() {
    local target=$1 seconds status found
    shift
    for seconds in 1 5 20; do
        rm -rf out
        status=0
        "$LANEFUZZ" fuzz "$TARGETS/kinds" --target "$target" --backend "$BACKEND" --budget 100000 \
            -o out --time "${seconds}s" --seed 1 2>&1 | tee stdout stderr || status=$?
        found=$(find out/crashes -name '*.case' -exec sed -n 's/^kind = //p' {} + | sort | xargs)
        [[ $found != "$*" || $status != 1 ]] || return 0
    done
    fail "$target gave \"$found\" and exit status $status instead of \"$*\""
}

fuzz_until three_bugs assert mismatch out-of-bounds
run 1 "$LANEFUZZ" replay "$TARGETS/kinds" --backend "$BACKEND" --budget 100000 --target three_bugs out/crashes
says '^assert'
says '^mismatch'
says '^out-of-bounds'

fuzz_until obstacles hang mismatch reference-fault

# Instrumented kernels get through a divergent barrier, so the jobs stay on their GPU.
fuzz_until barrier_divergence barrier-divergence
never_says 'the executor takes over'
