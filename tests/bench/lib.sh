# shellcheck shell=bash
# What the benchmark's sections share. $work is a scratch folder, and $cores may be kept busy.
# shellcheck disable=SC2154 # scripts/bench sets them.

row() {
    printf '| %s ' "$@"
    echo '|'
}

# table TITLE COLUMN...
table() {
    printf '\n### %s\n\n' "$1"
    shift
    row "$@"
    printf '|---%.0s' "$@"
    echo '|'
}

# campaign NAME TARGET OPTION...: fuzzes into $work/NAME, and keeps the exit status and the final status.
campaign() {
    local folder=$work/$1 status=0
    "$LANEFUZZ" fuzz "$TARGETS/$2" -o "$folder" "${@:3}" >"$folder.log" 2>&1 || status=$?
    echo $status >"$folder.exit"
    "$LANEFUZZ" status "$folder" --json >"$folder.json" 2>/dev/null || true
    ((status < 2)) || echo "bench: $1 failed: $(tail -n 1 "$folder.log")" >&2
}

campaign_failed() {
    (($(<"$work/$1.exit") > 1))
}

# field NAME KEY...: from a campaign's final status.
field() {
    local IFS=';'
    cmake -D FILE="$work/$1.json" -D "KEYS=${*:2}" -P tests/bench/field.cmake
}

# calculate FORMAT EXPRESSION
calculate() {
    awk "BEGIN { printf \"$1\", $2 }" 2>/dev/null || echo '?'
}

# Of the numbers on standard input, one a line.
median() {
    sort -g | awk '{ at[NR] = $1 } END { if (NR) print (at[int((NR + 1) / 2)] + at[int(NR / 2) + 1]) / 2 }'
}

running=()

# spawn LIMIT COMMAND...: runs it in the background, once fewer than LIMIT others are.
spawn() {
    while (($(jobs -rp | wc -l) >= $1)); do
        sleep 0.05
    done
    "${@:2}" &
    running+=($!)
}

finish_spawned() {
    ((${#running[@]} == 0)) || wait "${running[@]}" 2>/dev/null # bash forgets those that ended long ago
    running=()
}

# sharing_gpu COMMAND...: campaigns that it starts side by side share the GPU through a private MPS daemon.
sharing_gpu() (
    if command -v nvidia-cuda-mps-control >/dev/null; then
        export CUDA_MPS_PIPE_DIRECTORY=$work/mps CUDA_MPS_LOG_DIRECTORY=$work/mps
        mkdir -p "$work/mps"
        nvidia-cuda-mps-control -d
        trap 'echo quit | nvidia-cuda-mps-control' EXIT
    fi
    "$@"
)

# on_each_backend COMMAND...: runs COMMAND... BACKEND, which spawns campaigns, and waits for them.
on_each_backend() {
    local backend
    for backend in "${backends[@]}"; do
        if [[ $backend == gpu ]]; then
            sharing_gpu spawn_and_finish "$@" gpu
        else
            spawn_and_finish "$@" cpu
        fi
    done
}

spawn_and_finish() {
    "$@"
    finish_spawned
}

has_gpu() {
    [[ " ${backends[*]} " == *" gpu "* ]]
}

need_gpu() {
    has_gpu || { printf '\nNot run: %s needs a GPU.\n' "$section" && false; }
}

need_program() {
    command -v "$1" >/dev/null || { printf '\nNot run: %s needs %s.\n' "$section" "$1" && false; }
}
