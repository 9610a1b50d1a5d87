#!/usr/bin/env bash
# A whole program goes on behind a suppressed finding, and its own bug is still found.
source "$ROOT/tests/programs/lib.sh"
options=(--suppressions known)

# goes_on SCENE KIND SUPPRESSION COUNT
goes_on() {
    echo 'race:nothing_at_all' >known
    check 1 suppressed "$1" 0
    verdict "$2"
    echo "$3" >>known
    check 1 suppressed "$1" 64
    verdict out-of-bounds 'function=(mark|total) .*own.cuh'
    check 0 suppressed "$1" 0
    verdict pass
    field suppressed.0.count 0
    field suppressed.1.line 2
    field suppressed.1.count "$4"
    never_says 'failed-call|unchecked'
}

goes_on launch launch-error 'launch-error:legacy_count' 1
goes_on release use-after-free '*:^legacy_release$' 1

echo 'assert:legacy_trap' >known
check 2 suppressed trap 0
field error '.*the assert in legacy_trap is suppressed by assert:legacy_trap, .*the rest was not checked'
field suppressed.0.count 1

if [[ $BACKEND == gpu ]]; then
    echo 'out-of-bounds:third_party/*.cuh' >known
    check 2 suppressed vectors 0
    field error '.*only --backend cpu can go on behind it.*'
    exit
fi

# The six ints get 1 2 3 4 1 2, and one more each. What lies behind them reads as zeros.
goes_on vectors out-of-bounds 'out-of-bounds:third_party/*.cuh' 3
holds printed '^first 19 last 0$'
goes_on freed use-after-free 'use-after-free:legacy_*' 1
goes_on race race 'race:legacy_last*' 1
goes_on barriers barrier-divergence 'barrier-divergence:legacy' 1
holds printed '^first 1 last 2$'
goes_on unwritten uninitialized 'uninitialized:legacy_copy' 1
warning leak
echo 'leak:program.cu' >>known
run 0 "$LANEFUZZ" run --backend cpu --warnings-as-errors --suppressions known -- "$built/suppressed" unwritten 0
holds stderr '^suppressed: 1 finding by leak:program.cu \(known:3\)$'
holds stderr '^suppressed: nothing by 1 line of known$'

# One memset races with both kernels.
goes_on streams race 'race:legacy_count' 1
check 1 suppressed both_streams 0
verdict race other_function=mark

# Neither another kind nor a name that is only similar is suppressed.
printf '%s\n' 'out-of-bounds:legacy_*' 'race:^last_writer' 'race:legacy_last$' >known
check 1 suppressed race 0
verdict race
