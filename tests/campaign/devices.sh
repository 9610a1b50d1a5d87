#!/usr/bin/env bash
# Jobs share the GPU that --devices picks through MPS. The last GPU has another number there, unless it is the only one.
source "$ROOT/tests/lib.sh"
command -v nvidia-cuda-mps-control >/dev/null || skip "MPS is not installed"

if [[ -v CUDA_VISIBLE_DEVICES ]]; then
    count=$(tr ',' '\n' <<<"$CUDA_VISIBLE_DEVICES" | wc -l)
else
    count=$(nvidia-smi -L | grep -c '^GPU')
fi
run 0 "$LANEFUZZ" fuzz "$TARGETS/window-fixed" -o out --devices $((count - 1)) --jobs 2 --time 5s
says '2 jobs share 1 GPU through a private MPS daemon'
run 2 "$LANEFUZZ" fuzz "$TARGETS/window-fixed" -o out --devices "$count" --time 1s
says 'not there|leaves fewer'
