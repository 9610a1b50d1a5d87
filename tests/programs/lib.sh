# shellcheck shell=bash
# What the tests of whole programs share. $1 is the folder of those programs.
source "$ROOT/tests/lib.sh"
built=$1 options=()
# The programs do not free their own memory on the host.
export PLUGIN=$built/plugin.so ASAN_OPTIONS=detect_leaks=0:${ASAN_OPTIONS:-}

# check STATUS PROGRAM ARGUMENT...: runs it under lanefuzz, with the array `options`. It leaves the JSON in stdout,
# and the rest in printed.
check() {
    run "$1" "$LANEFUZZ" run --backend "${BACKEND:-cpu}" --json "${options[@]}" -- "$built/$2" "${@:3}"
    head -n -1 stdout >printed
    tail -n 1 stdout >json
    mv json stdout
}

# line_of COMMENT: its number in scenes.cu.
line_of() {
    grep -n "// $1\$" "$ROOT/tests/programs/scenes.cu" | cut -d: -f1
}
