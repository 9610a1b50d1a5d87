#!/usr/bin/env bash
# Kernels that the runtime, the driver and NVRTC hand to each other.
source "$ROOT/tests/programs/lib.sh"

for way in symbol library nvrtc dlsym; do
    check 0 mixed $way 4
    verdict pass
    holds printed '^last is 3$'
    field launches 1
    check 1 mixed $way 5
    verdict out-of-bounds "write of 4 bytes, 0 bytes past the end.*function=$([[ $way == symbol ]] && echo number || echo compiled)"
done

run 0 "$LANEFUZZ" replay "$TARGETS/compiled" --backend "$BACKEND" --set threads=4 --json
verdict pass
run 1 "$LANEFUZZ" replay "$TARGETS/compiled" --backend "$BACKEND" --set threads=5 --json
verdict out-of-bounds 'function=compiled'
