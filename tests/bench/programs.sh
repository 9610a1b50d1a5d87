# shellcheck shell=bash
# The sections on whole programs: programs and run_time.
# shellcheck disable=SC2154 # scripts/bench sets the variables.

program_rate() {
    local run=program-$1
    "$LANEFUZZ" fuzz -o "$work/$run" --backend "$1" --jobs 1 --time $((4 * RATE_SECONDS)) --seed 1 -- \
        "$TARGETS/row-energy-fixed" '{rows:1..2000}' '{cols:1..512}' >"$work/$run.log" 2>&1 ||
        echo "bench: $run failed: $(tail -n 1 "$work/$run.log")" >&2
    "$LANEFUZZ" status "$work/$run" --json >"$work/$run.json" 2>/dev/null
    calculate %.1f "$(field "$run" runs_per_second)"
}

plain_loop_rate() {
    local runs start=$EPOCHREALTIME end=$((SECONDS + 4 * RATE_SECONDS))
    RANDOM=1
    for ((runs = 0; SECONDS < end; runs++)); do
        "$TARGETS/row-energy-fixed" $((RANDOM % 2000 + 1)) $((RANDOM % 512 + 1)) >/dev/null || return
    done
    calculate %.1f "$runs / ($EPOCHREALTIME - $start)"
}

section_programs() {
    local plain
    table "Inputs a second, the whole program row_energy" Harness Inputs/s Ratio
    if has_gpu; then
        plain=$(plain_loop_rate)
        rate_row "GPU, a plain loop of the program with no checks" "$plain"
        rate_row "GPU, lanefuzz, one job" "$(program_rate gpu)" "$plain" "the plain loop"
    fi
    rate_row "Executor, lanefuzz, one job" "$(program_rate cpu)"
}

# seconds_of LIMIT COMMAND...: with a ">" before them if it had to be stopped, and "failed" if it has.
seconds_of() {
    local start=$EPOCHREALTIME status=0
    timeout "$@" >>"$work/run-time.log" 2>&1 || status=$?
    case $status in
    0) calculate %.2f "$EPOCHREALTIME - $start" ;;
    124) echo ">$1" ;;
    *) echo failed ;;
    esac
}

section_run_time() {
    local program=$TARGETS/workloads name rounds plain ours theirs ratios=1 count=0 bound=
    need_gpu && need_program compute-sanitizer || return 0
    table "Seconds of whole programs that spend a second in kernels" Program "Kernels, unchecked" "lanefuzz run" memcheck Ratio
    while read -r name rounds plain; do
        ours=$(seconds_of 120 "$LANEFUZZ" run --backend gpu -- "$program" "$name" "$rounds")
        theirs=$(seconds_of "$MEMCHECK_SECONDS" compute-sanitizer --tool memcheck --error-exitcode 1 "$program" "$name" "$rounds")
        if [[ $ours != [0-9]* || $theirs == failed ]]; then
            row "$name" "$plain" "$ours" "$theirs" "not known"
            continue
        fi
        [[ $theirs != '>'* ]] || bound='<'
        ratios+=" * $ours / ${theirs#>}" count=$((count + 1))
        row "$name" "$plain" "$ours" "$theirs" "$([[ $theirs != '>'* ]] || echo '<')$(calculate %.2f "$ours / ${theirs#>}")"
    done <<<"$("$program")"
    row "Geometric mean of $count" "" "" "" "$bound$(calculate %.2f "($ratios) ^ (1 / $count)")"
}
