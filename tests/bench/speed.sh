# shellcheck shell=bash
# The sections on what lanefuzz costs: rates, latency, scaling, memory, overhead and executor. Each
# measurement has the machine to itself.
# shellcheck disable=SC2154 # scripts/bench sets the variables.

# rate SIZED_WINDOW TARGET BACKEND OPTION...: checked runs a second, with the campaign's start-up counted in.
rate() {
    local run
    printf -v run -- -%s "$@"
    run=rate$run
    campaign "$run" "$1" --target "$2" --backend "$3" --time "$RATE_SECONDS" --seed 1 "${@:4}"
    calculate %.0f "$(field "$run" runs_per_second)"
}

plain_afl_rate() {
    mkdir -p "$work/seeds"
    printf '\377\0\1\0\177\0' >"$work/seeds/seed"
    AFL_SKIP_CPUFREQ=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 AFL_TRY_AFFINITY=1 AFL_NO_UI=1 \
        afl-fuzz -i "$work/seeds" -o "$work/$1" -t 10000 -s 1 -V "$RATE_SECONDS" -- "$TARGETS/plain-harness" "$1" \
        >"$work/$1.log" 2>&1 || true
    calculate %.0f "$(sed -n 's/^execs_per_sec *: //p' "$work/$1/default/fuzzer_stats")"
}

# rate_row LABEL RATE [BASELINE_RATE BASELINE_LABEL]...
rate_row() {
    local label=$1 rate=$2 ratios=
    while shift 2 && (($# > 0)); do
        ratios+="${ratios:+; }$(calculate %.2f "$rate / $1") x $2"
    done
    row "$label" "$rate" "$ratios"
}

gpu_rates() {
    local plain fixed tool
    plain=$(plain_afl_rate afl)
    rate_row "GPU, plain AFL++ harness with no checks" "$plain"
    for tool in memcheck racecheck; do
        command -v compute-sanitizer >/dev/null || break
        rate_row "GPU, its loop under compute-sanitizer $tool" \
            "$(compute-sanitizer --tool $tool "$TARGETS/plain-harness" loop 2 | sed -n 's/^rate //p')"
    done
    fixed=$(rate sized-window-fixed up_to_2048 gpu)
    rate_row "GPU, lanefuzz, one job" "$fixed" "$plain" "the plain harness"
    rate_row "GPU, lanefuzz, one job, buggy kernel" "$(rate sized-window up_to_2048 gpu)" "$fixed" "the fixed kernel"
    rate_row "GPU, lanefuzz, $cores jobs" "$(rate sized-window-fixed up_to_2048 gpu --jobs "$cores" --time $((2 * RATE_SECONDS)))" \
        "$fixed" "one job"
}

section_rates() {
    local empty empty_target fixed run
    table "Runs a second, fixed window on up to 2,048 floats" Harness Runs/s Ratio
    ! has_gpu || gpu_rates
    empty=$(plain_afl_rate afl-empty)
    rate_row "Empty plain AFL++ harness" "$empty"
    empty_target=$(rate sized-window-fixed empty cpu 2>/dev/null) # its campaign rightly says that it checked nothing
    rate_row "Empty lanefuzz target" "$empty_target"
    fixed=$(rate sized-window-fixed up_to_2048 cpu)
    rate_row "Executor, lanefuzz, one job" "$fixed" "$empty" "the empty AFL++ harness" "$empty_target" \
        "the empty target"
    run='rate-sized-window-fixed-up_to_2048-cpu'
    row "Its share of runs with the race checks" "$(calculate %.0f%% "100 * $(field "$run" race_checked) / $(field "$run" runs)")" ''
    rate_row "Executor, lanefuzz, one job, \`--full-checks 100\`" \
        "$(rate sized-window-fixed up_to_2048 cpu --full-checks 100)" "$fixed" "the default"
    rate_row "Executor, lanefuzz, one job, buggy kernel" "$(rate sized-window up_to_2048 cpu)" "$fixed" \
        "the fixed kernel"
}

seconds_to_crash_file() {
    local seed start status
    for seed in 1 2 3; do
        start=$EPOCHREALTIME status=0
        "$LANEFUZZ" fuzz "$TARGETS/window" -o "$work/latency-$1-$seed" --backend "$1" --time 20s --seed $seed \
            --stop-on-finding >/dev/null 2>&1 || status=$?
        ((status != 1)) || calculate '%.2f\n' "$EPOCHREALTIME - $start"
    done | paste -sd ' '
}

section_latency() {
    local backend
    table "From \`lanefuzz fuzz\` to window's minimized crash file" 'Back end' 'Seconds, for three seeds'
    for backend in "${backends[@]}"; do
        row "$backend" "$(seconds_to_crash_file "$backend")"
    done
}

# The largest resident set among a process and its descendants, in KiB.
largest_resident() {
    local child
    {
        sed -n 's/^VmRSS:[^0-9]*\([0-9]*\).*/\1/p' "/proc/$1/status"
        for child in $(pgrep -P "$1"); do
            largest_resident "$child"
        done
    } 2>/dev/null | sort -n | tail -n 1
}

# resident_after PROCESS SECONDS: in MiB.
resident_after() {
    sleep "$2"
    calculate %.0f "$(largest_resident "$1") / 1024"
}

section_scaling() {
    local backend floats run resident
    table "Cost of a run, by buffer size" 'Back end' Floats Microseconds 'Of the reference alone' 'Largest process, MiB'
    for backend in "${backends[@]}"; do
        for floats in 2048 20480 204800; do
            run=scaling-$backend-$floats
            campaign "$run" sized-window-fixed --target exactly_$floats --backend "$backend" --time 3s &
            resident=$(resident_after $! 2.5)
            wait $!
            row "$backend" $floats "$(calculate %.1f "1e6 / $(field "$run" runs_per_second)")" \
                "$("$TARGETS/plain-harness" reference $floats)" "$resident"
        done
    done
}

watch_memory() {
    campaign "memory-$1" sized-window-fixed --target up_to_2048 --backend "$1" --time $((MEMORY_SECONDS + 2)) &
    local process=$! samples=()
    for _ in 1 2 3 4; do
        samples+=("$(resident_after "$process" "$(calculate %g "$MEMORY_SECONDS / 4")")")
    done
    wait "$process"
    row "$1" "$(field "memory-$1" runs)" "${samples[*]}"
}

section_memory() {
    local backend
    table "Host memory of one job over $MEMORY_SECONDS s" 'Back end' Runs 'Largest process after each quarter, MiB'
    for backend in "${backends[@]}"; do
        spawn 2 watch_memory "$backend"
    done
    finish_spawned
    has_gpu || return 0
    "$TARGETS/plain-harness" loop 2 >/dev/null &
    row "CUDA's own: the plain harness" '' "$(resident_after $! 1.8)"
    wait $!
}

# peer_overhead_row LABEL NVCC_FLAGS COMMAND...
peer_overhead_row() {
    local times
    # shellcheck disable=SC2086 # The flags are several words, or none.
    nvcc -arch=native $2 -o "$work/plain-overhead" tests/bench/plain_overhead.cu 2>>"$work/overhead.log" &&
        read -ra times < <("${@:3}" "$work/plain-overhead" | sed -n 's/^milliseconds //p') ||
        times=('not run' '' '')
    row "$1" "${times[@]}"
}

section_overhead() {
    need_gpu || return 0
    printf '\n### Kernel time with checks\n\n'
    "$BUILD/tests/bench/overhead" "$BUILD/tests/bench/overhead.ptx"
    need_program compute-sanitizer || return 0
    table "The same kernels under NVIDIA's checks, in milliseconds" Checks Streaming Naive Tiled
    peer_overhead_row None '' env
    peer_overhead_row memcheck '' compute-sanitizer
    peer_overhead_row "memcheck, built with \`--sanitize memcheck\`" '--sanitize memcheck' compute-sanitizer
}

section_executor() {
    printf '\n### The executor beside serial C\n\n'
    "$BUILD/tests/bench/executor" "$BUILD/tests/bench/executor.ptx"
}
