# shellcheck shell=bash
# The sections on Python targets. They need the Python that scripts/test installs, or LANEFUZZ_PYTHON.
# shellcheck disable=SC2154 # scripts/bench sets the variables.

# python_campaign RUN FILE BACKEND OPTION...: with empty caches, so that its compiles are counted in.
python_campaign() {
    local folder=$work/$1 items start=$EPOCHREALTIME status=0
    items=$(sed -n 's/^# accept: //p' "$2")
    XDG_CACHE_HOME=$folder.cache TRITON_CACHE_DIR=$folder.cache/triton CUPY_CACHE_DIR=$folder.cache/cupy \
        "$LANEFUZZ" fuzz "$2" -o "$folder" --backend "$3" --seed 1 ${items:+"--accept=${items// /,}"} "${@:4}" \
        >"$folder.log" 2>&1 || status=$?
    calculate %.0f "$EPOCHREALTIME - $start" >"$folder.seconds"
    echo $status >"$folder.exit"
    "$LANEFUZZ" status "$folder" --json >"$folder.json" 2>/dev/null || true
}

python_bug() {
    local run status=0
    run=python-$(basename "$1" .py)-$2
    python_campaign "$run" "$1" "$2" --time 90s --stop-on-finding
    XDG_CACHE_HOME=$work/$run.cache TRITON_CACHE_DIR=$work/$run.cache/triton \
        "$LANEFUZZ" replay "$1" "$work/$run/crashes" --backend "$2" >"$work/$run.replay" 2>&1 || status=$?
    echo $status >"$work/$run.replayed"
}

python_bug_row() {
    local run kind
    run=python-$(basename "$1" .py)-$2
    kind=$(field "$run" crashes 0 kind)
    [[ -n $kind && " $(sed -n 's/^# kinds: //p' "$1") " == *" $kind "* ]] || kind="**${kind:-not found}**"
    (($(<"$work/$run.replayed") == 1)) || kind+=' **does not replay**'
    row "$(basename "$1" .py)" "$2" "$kind" "$(<"$work/$run.seconds")"
}

python_clean() {
    FIXED=1 python_campaign "python-$(basename "$1" .py)-fixed-$2" "$1" "$2" --time $((3 * CLEAN_SECONDS))
}

python_clean_row() {
    local run verdict=clean
    run=python-$(basename "$1" .py)-fixed-$2
    (($(<"$work/$run.exit") == 0)) || verdict="**exit code $(<"$work/$run.exit")**"
    row "$(basename "$1" .py)" "$2" "$verdict" "$(field "$run" runs)"
}

# spawn_python FUNCTION FILE... BACKEND: a campaign keeps about two cores busy.
spawn_python() {
    local file
    for file in "${@:2:$#-2}"; do
        spawn $((cores > 2 ? cores * 3 / 4 : 1)) "$1" "$file" "${!#}"
    done
}

# python_table FUNCTION FILE...: runs FUNCTION for each file and back end, and then FUNCTION_row.
python_table() {
    local file backend
    on_each_backend spawn_python "$@"
    for backend in "${backends[@]}"; do
        for file in "${@:2}"; do
            "$1_row" "$file" "$backend"
        done
    done
}

need_python() {
    export LANEFUZZ_PYTHON=${LANEFUZZ_PYTHON:-$PWD/.venv/bin/python}
    need_program "$LANEFUZZ_PYTHON"
}

# From two looks at a running campaign, so that its start is left out, as the plain loop's is. The verifier starts
# CUDA and tries the items during its first seconds.
python_rate() {
    local run=python-rate-$1 campaign before after start
    "$LANEFUZZ" fuzz tests/bench/small_triton.py -o "$work/$run" --backend "$1" --jobs 1 --seed 1 --time 120s >"$work/$run.log" 2>&1 &
    campaign=$!
    until ((${before:-0} > 2000)) || ! kill -0 $campaign 2>/dev/null; do
        sleep 0.2
        before=$(python_runs "$run")
    done
    sleep 10
    before=$(python_next_runs "$run") start=$EPOCHREALTIME
    sleep $((2 * RATE_SECONDS))
    after=$(python_next_runs "$run")
    calculate %.0f "($after - $before) / ($EPOCHREALTIME - $start)"
    kill -INT $campaign
    wait $campaign
}

python_runs() {
    "$LANEFUZZ" status "$work/$1" --json >"$work/$1.json" 2>/dev/null
    field "$1" runs 2>/dev/null
}

# The count is stored only now and then, so this waits until it has just been.
python_next_runs() {
    local first now
    first=$(python_runs "$1")
    for _ in {1..500}; do
        now=$(python_runs "$1")
        [[ $now == "$first" ]] || break
    done
    echo "$now"
}

# plain_triton_rate [TOOL...]
plain_triton_rate() {
    PYTHONPATH=fuzz/python "$@" "$LANEFUZZ_PYTHON" tests/bench/plain_triton.py "$RATE_SECONDS" | sed -n 's/^rate //p'
}

section_python_rates() {
    local plain memcheck
    need_python || return 0
    table "Runs a second, a small Triton kernel" Harness Runs/s Ratio
    if has_gpu; then
        plain=$(plain_triton_rate)
        rate_row "GPU, a plain loop with no checks" "$plain"
        # With its cache, PyTorch would hide the bounds of tensors.
        memcheck=$(PYTORCH_NO_CUDA_MEMORY_CACHING=1 plain_triton_rate compute-sanitizer --tool memcheck)
        rate_row "GPU, that loop under compute-sanitizer memcheck" "$memcheck"
        rate_row "GPU, lanefuzz, one job" "$(python_rate gpu)" "$plain" "the plain loop" "$memcheck" memcheck
    fi
    [[ " ${backends[*]} " != *" cpu "* ]] || rate_row "Executor, lanefuzz, one job" "$(python_rate cpu)"
}

section_python() {
    need_python || return 0
    table "Bugs in Python kernels" Case "Back end" Verdict 'Seconds, from the start to the end of the command'
    python_table python_bug tests/cases/python/bugs/*.py
}

section_python_clean() {
    need_python || return 0
    table "Fixed and correct Python kernels" Case "Back end" Verdict Runs
    python_table python_clean tests/cases/python/*/*.py
}
