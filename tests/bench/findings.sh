# shellcheck shell=bash
# The sections on what lanefuzz finds: bugs, busy, wraps, sanitizer, clean and needles.
# shellcheck disable=SC2154 # scripts/bench sets the variables.
source tests/cases/head.sh

names_in() {
    local folder file
    for folder; do
        for file in "tests/cases/$folder"/*.cu; do
            basename "$file" .cu
        done
    done
}

# comment_of NAME KEY: from the head of that case, or of the one that it is the fixed version of.
comment_of() {
    head_comment tests/cases/*/"${1%-fixed}.cu" "$2"
}

# case_campaign RUN NAME OPTION...: with the items that the case accepts.
case_campaign() {
    local items
    items=$(comment_of "$2" accept)
    campaign "$1" "case-$2" ${items:+"--accept=${items// /,}"} "${@:3}"
}

find_bugs() {
    local name
    for name in $(names_in bugs hardware inputs); do
        case_campaign "bug-$name-$1" "$name" --backend "$1" --time 30s --seed 1 --stop-on-finding
    done
}

# bug_cells NAME BACKEND: the verdict with the time to find it, and the crash file's values.
bug_cells() {
    local run=bug-$1-$2 kind crash status=0 remark=
    kind=$(field "$run" crashes 0 kind)
    if [[ -z $kind ]]; then
        campaign_failed "$run" && remark=failed || remark='not found'
        cells+=("**$remark**" '')
        return
    fi
    crash=$work/$run/crashes/$(basename "$(field "$run" crashes 0 path)")
    "$LANEFUZZ" replay "$TARGETS/case-$1" "$crash" --backend "$2" >/dev/null 2>&1 || status=$?
    ((status == 1)) || remark=' **does not replay**'
    [[ " $(comment_of "$1" kinds) " == *" $kind "* ]] || remark+=' **unlisted kind**'
    cells+=("$kind, $(calculate %.2f "$(field "$run" crashes 0 found_after_seconds)") s$remark")
    cells+=("$(sed -n '/^\[values\]/,/^$/s/ = /=/p' "$crash" | grep -v '\.extra_.=0$' | paste -sd ' ')")
}

section_bugs() {
    local backend name columns=()
    build cases
    # One campaign at a time on each back end, so that none is slowed by another.
    for backend in "${backends[@]}"; do
        spawn 2 find_bugs "$backend"
        columns+=("Verdict, $backend" "Minimized, $backend")
    done
    finish_spawned
    table "Bugs, from an empty corpus with one job" Case Trigger "${columns[@]}"
    for name in $(names_in bugs hardware inputs); do
        cells=()
        for backend in "${backends[@]}"; do
            bug_cells "$name" "$backend"
        done
        row "$name" "$(comment_of "$name" trigger)" "${cells[@]}"
    done
}

# timed_campaign NAME TARGET OPTION...: also keeps the seconds from the command's start to its end.
timed_campaign() {
    local start=$EPOCHREALTIME
    campaign "$@"
    calculate %.1f "$EPOCHREALTIME - $start" >"$work/$1.seconds"
}

# busy_row FOLDER NAME
busy_row() {
    local run=busy-$2 kind
    kind=$(field "$run" crashes 0 kind)
    [[ " $(head_comment "tests/cases/$1/$2.cu" kinds) " == *" $kind "* && -n $kind ]] || kind="**${kind:-not found}**"
    row "$2" "$kind" "$(<"$work/$run.seconds")" "$(field "$run" gpu_runs)" "$(field "$run" executor_runs)"
}

# Some of the seven fuzz a correct target throughout, so that the GPU is never idle.
section_busy() {
    local folder name neighbours=() count
    need_gpu || return 0
    build cases
    for count in $(seq "$BUSY_NEIGHBOURS"); do
        "$LANEFUZZ" fuzz "$TARGETS/case-window-fixed" -o "$work/neighbour-$count" --backend gpu --time 10m \
            >"$work/neighbour-$count.log" 2>&1 &
        neighbours+=($!)
    done
    for name in $(names_in bugs needles); do
        spawn 7 timed_campaign "busy-$name" "case-$name" --backend gpu --time 30s --seed 1 --stop-on-finding
    done
    finish_spawned
    ((BUSY_NEIGHBOURS == 0)) || kill "${neighbours[@]}"
    wait
    table "Seven campaigns at once on one GPU, without MPS" Case Verdict 'Seconds, start to end' \
        'Runs on the GPU' 'On the executor'
    for folder in bugs needles; do
        for name in $(names_in $folder); do
            busy_row $folder "$name"
        done
    done
}

section_wraps() {
    local backend name program run
    build target_wraps target_case-state_gather_offset
    table "Wraps, with one job: seconds to the finding, and from the command's start to its end" Target "${backends[@]}"
    for name in state_gather_offset $(sed -n 's|.*// wraps: ||p' tests/search/wraps.cu); do
        cells=()
        [[ $name == state_gather_offset ]] && program=case-$name || program=wraps
        for backend in "${backends[@]}"; do
            run=wrap-$name-$backend
            timed_campaign "$run" "$program" --target "$name" --backend "$backend" --time 30s --seed 1 --stop-on-finding
            if grep -q 'arithmetic wraps' "$work/$run.log"; then
                cells+=("$(calculate %.1f "$(field "$run" crashes 0 found_after_seconds)"), $(<"$work/$run.seconds")")
            else
                cells+=('**not found**')
            fi
        done
        row "$name" "${cells[@]}"
    done
}

# sanitize NAME TOOL
sanitize() {
    local values status=0 log=$work/sanitizer-$1-$2
    read -ra values <<<"$(comment_of "$1" trigger)"
    timeout 60 compute-sanitizer --tool "$2" --error-exitcode 99 "$TARGETS/plain-$1" "${values[@]}" \
        >"$log.log" 2>&1 || status=$?
    grep -q 'Device not supported' "$log.log" && status=1
    case $status in
    0) echo silent ;;
    99) echo flags ;;
    *) echo "failed ($status)" ;;
    esac >"$log"
}

section_sanitizer() {
    local name tool tools=(memcheck racecheck initcheck synccheck)
    need_gpu && need_program compute-sanitizer || return 0
    build baselines
    for name in $(names_in bugs); do
        for tool in "${tools[@]}"; do
            spawn "$cores" sanitize "$name" "$tool"
        done
    done
    finish_spawned
    table "compute-sanitizer at each trigger, on a build by nvcc alone" Case "${tools[@]}"
    for name in $(names_in bugs); do
        cells=()
        for tool in "${tools[@]}"; do
            cells+=("$(<"$work/sanitizer-$name-$tool")")
        done
        row "$name" "${cells[@]}"
    done
}

correct_targets() {
    names_in bugs hardware inputs needles | sed 's/$/-fixed/'
    names_in correct
}

fuzz_clean() {
    local name
    for name in $(correct_targets); do
        spawn "$cores" case_campaign "clean-$name-$1" "$name" --backend "$1" --time "$CLEAN_SECONDS" --seed 1
    done
}

section_clean() {
    local backend name run
    build cases
    on_each_backend fuzz_clean
    table "Correct targets, $CLEAN_SECONDS s each, $cores campaigns at a time" Target "${backends[@]}"
    for name in $(correct_targets); do
        cells=()
        for backend in "${backends[@]}"; do
            run=clean-$name-$backend
            case $(<"$work/$run.exit") in
            0) cells+=("clean in $(field "$run" runs) runs") ;;
            1) cells+=("**$(field "$run" crashes 0 kind)**") ;;
            *) cells+=('**failed**') ;;
            esac
        done
        row "$name" "${cells[@]}"
    done
}

# seek_needles LABEL SEEDS OPTION... BACKEND
seek_needles() {
    local name seed backend=${*: -1}
    for name in $(names_in needles); do
        for seed in $(seq "$2"); do
            spawn "$cores" campaign "needle-$name-$1-$backend-$seed" "case-$name" --time "$NEEDLE_SECONDS" \
                --seed "$seed" --stop-on-finding "${@:3}"
        done
    done
}

# needle_row NAME LABEL BACKEND SEEDS
needle_row() {
    local seed run found=0 all_runs=0 runs='' seconds=''
    for seed in $(seq "$4"); do
        run=needle-$1-$2-$3-$seed
        all_runs=$((all_runs + $(field "$run" runs) + 0))
        [[ $(<"$work/$run.exit") == 1 ]] || continue
        found=$((found + 1))
        runs+=$(field "$run" crashes 0 found_after_runs)$'\n'
        seconds+=$(field "$run" crashes 0 found_after_seconds)$'\n'
    done
    if ((found == 0)); then
        row "$1" "$2" "$3" "0 of $4" "none in $all_runs" ''
    else
        row "$1" "$2" "$3" "$found of $4" "$(calculate %.0f "$(printf %s "$runs" | median)")" \
            "$(calculate %.2f "$(printf %s "$seconds" | median)")"
    fi
}

section_needles() {
    local name backend
    build cases
    on_each_backend seek_needles guided "$GUIDED_SEEDS" --backend
    spawn_and_finish seek_needles unguided "$UNGUIDED_SEEDS" --unguided --backend cpu
    table "Needles, within $NEEDLE_SECONDS s of one job, $cores campaigns at a time" Needle Search 'Back end' 'Seeds that found it' \
        'Median runs' 'Median seconds'
    for name in $(names_in needles); do
        for backend in "${backends[@]}"; do
            needle_row "$name" guided "$backend" "$GUIDED_SEEDS"
        done
        needle_row "$name" unguided cpu "$UNGUIDED_SEEDS"
    done
}
