# shellcheck shell=bash
# The section on Python targets. It needs the Python that scripts/test installs, or LANEFUZZ_PYTHON.
# shellcheck disable=SC2154 # scripts/bench sets the variables.

# python_campaign RUN FILE OPTION...: with empty caches, so that its compiles are counted in.
python_campaign() {
    local folder=$work/$1 items start=$EPOCHREALTIME status=0
    items=$(sed -n 's/^# accept: //p' "$2")
    XDG_CACHE_HOME=$folder.cache TRITON_CACHE_DIR=$folder.cache/triton CUPY_CACHE_DIR=$folder.cache/cupy \
        "$LANEFUZZ" fuzz "$2" -o "$folder" --backend cpu --seed 1 ${items:+"--accept=${items// /,}"} "${@:3}" \
        >"$folder.log" 2>&1 || status=$?
    calculate %.0f "$EPOCHREALTIME - $start" >"$folder.seconds"
    echo $status >"$folder.exit"
    "$LANEFUZZ" status "$folder" --json >"$folder.json" 2>/dev/null || true
}

python_bug_row() {
    local name run kind status=0
    name=$(basename "$1" .py) && run=python-$name
    python_campaign "$run" "$1" --time 90s --stop-on-finding
    kind=$(field "$run" crashes 0 kind)
    XDG_CACHE_HOME=$work/$run.cache "$LANEFUZZ" replay "$1" "$work/$run/crashes" >/dev/null 2>&1 || status=$?
    [[ -n $kind && " $(sed -n 's/^# kinds: //p' "$1") " == *" $kind "* ]] || kind="**${kind:-not found}**"
    ((status == 1)) || kind+=' **does not replay**'
    row "$name" "$kind" "$(<"$work/$run.seconds")"
}

python_clean_row() {
    local name run verdict=clean
    name=$(basename "$1" .py) && run=python-$name-fixed
    FIXED=1 python_campaign "$run" "$1" --time $((3 * CLEAN_SECONDS))
    (($(<"$work/$run.exit") == 0)) || verdict="**exit code $(<"$work/$run.exit")**"
    row "$name" "$verdict" "$(field "$run" runs)"
}

need_python() {
    export LANEFUZZ_PYTHON=${LANEFUZZ_PYTHON:-$PWD/.venv/bin/python} PYTHONDONTWRITEBYTECODE=1
    need_program "$LANEFUZZ_PYTHON"
}

section_python() {
    local file
    need_python || return 0
    table "Runs a second, a small Triton kernel" Harness Runs/s
    python_campaign python-rate tests/bench/small_triton.py --time $((6 * RATE_SECONDS))
    row "Executor, lanefuzz, one job" "$(calculate %.0f "$(field python-rate runs_per_second)")"
    table "Bugs in Python kernels, on the executor" Case Verdict 'Seconds, from the start to the end of the command'
    for file in tests/cases/python/bugs/*.py; do
        python_bug_row "$file"
    done
}

section_python_clean() {
    local file
    need_python || return 0
    table "Fixed and correct Python kernels, on the executor" Case Verdict Runs
    for file in tests/cases/python/*/*.py; do
        python_clean_row "$file"
    done
}
